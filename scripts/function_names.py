"""List the functions whose name is not a verb and a noun, and print the share of those that are.

Usage: python scripts/function_names.py [DIRECTORY...], by default the gitmeter package.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT_DIRECTORY = Path(__file__).resolve().parents[1]
VERBS_PATH = ROOT_DIRECTORY / "tests/data/verbs.txt"
VERBS = frozenset(VERBS_PATH.read_text(encoding="utf-8").split())
# By convention a property or a fixture is a noun, and an override has its base class's name.
EXEMPT_DECORATORS = {"property", "cached_property", "setter", "fixture", "override"}


class FunctionDefinition(NamedTuple):
    path: Path
    line_number: int
    name: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line_number}: {self.name}"


def list_functions(directory: Path) -> Iterator[FunctionDefinition]:
    """Yield the functions and methods under `directory` to which the naming rule applies."""
    for path in sorted(directory.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not _is_exempt(node):
                yield FunctionDefinition(path, node.lineno, node.name)


def is_verb_and_noun(name: str) -> bool:
    """Return whether `name` has at least two words, of which the first is in `VERBS`."""
    first_word, _, remainder = name.strip("_").partition("_")
    return first_word in VERBS and bool(remainder)


def _is_exempt(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    if node.name == "main" or (node.name.startswith("__") and node.name.endswith("__")):
        return True
    decorators = [ast.unparse(decorator).partition("(")[0] for decorator in node.decorator_list]
    return any(decorator.rpartition(".")[2] in EXEMPT_DECORATORS for decorator in decorators)


def main() -> None:
    directories = [Path(argument) for argument in sys.argv[1:]] or [ROOT_DIRECTORY / "gitmeter"]
    functions = [function for directory in directories for function in list_functions(directory)]
    violations = [function for function in functions if not is_verb_and_noun(function.name)]
    for function in violations:
        print(function)
    valid_count = len(functions) - len(violations)
    share = valid_count / max(len(functions), 1)
    print(f"{valid_count} of {len(functions)} functions are a verb and a noun ({share:.1%})")


if __name__ == "__main__":
    main()
