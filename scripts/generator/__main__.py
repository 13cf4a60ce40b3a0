"""Generate the command reference, manual page, completions and JSON Schemas."""

import argparse
import json
import sys
from pathlib import Path

from pydantic import TypeAdapter

from scripts.generator.completion import render_bash_completion, render_zsh_completion
from scripts.generator.manual import render_manual
from scripts.generator.markdown import render_markdown
from scripts.generator.reference import load_reference

ROOT_DIRECTORY = Path(__file__).resolve().parents[2]
SCHEMA_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def render_schema(document_type: type) -> str:
    schema = {"$schema": SCHEMA_DIALECT} | TypeAdapter(document_type).json_schema()
    return json.dumps(schema, indent=2) + "\n"


def render_files() -> dict[str, str]:
    """Return the content of each generated file, by its path in the checkout."""
    reference = load_reference()
    return {
        "docs/commands.md": render_markdown(reference),
        "share/man/man1/git-meter.1": render_manual(reference),
        "share/bash-completion/completions/git-meter": render_bash_completion(reference),
        "share/zsh/site-functions/_git-meter": render_zsh_completion(reference),
        **{path: render_schema(type_) for path, type_ in reference.schema_types.items()},
    }


def is_file_current(path: Path, expected_content: str) -> bool:
    return path.exists() and path.read_text(encoding="utf-8") == expected_content


def main() -> None:
    parser = argparse.ArgumentParser("scripts/generate", description=__doc__)
    parser.add_argument("--check", action="store_true", help="only list the stale files")
    arguments = parser.parse_args()
    stale_files = {
        name: content
        for name, content in render_files().items()
        if not is_file_current(ROOT_DIRECTORY / name, content)
    }
    if arguments.check and stale_files:
        sys.exit(f"Stale generated files: {', '.join(stale_files)}. Run scripts/generate.")
    for name, content in stale_files.items():
        path = ROOT_DIRECTORY / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
