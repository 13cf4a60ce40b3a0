"""The structure of the source, and the files that are generated from it.

The layers are enforced separately, by the import-linter contracts in pyproject.toml.
"""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gitmeter.clients.registry import list_clients
from scripts.function_names import VERBS_PATH, is_verb_and_noun, list_functions

ROOT_DIRECTORY = Path(__file__).parents[1]
PACKAGE_DIRECTORY = ROOT_DIRECTORY / "gitmeter"
HEAVY_MODULES = {"cryptography", "genai_prices", "jinja2", "psutil", "pydantic", "pygit2", "rich"}
# XDG variables belong to the platform, not to a client.
ENVIRONMENT_VARIABLE_PATTERN = re.compile(r"(?!XDG_)[A-Z]+(_[A-Z0-9]+)+")
SQL_PATTERN = re.compile(r"\.execute(many|script)?\(|\b(SELECT|INSERT|UPDATE|DELETE|PRAGMA) ")
MINIMAL_TYPER_PROGRAM = """
import typer

application = typer.Typer(add_completion=False, rich_markup_mode=None)

@application.command()
def run_command(name: str = "") -> None: ...

application([], standalone_mode=False)
"""


def list_source_files(*excluded_packages):
    return [
        path
        for path in sorted(PACKAGE_DIRECTORY.rglob("*"))
        if path.suffix in (".py", ".sql", ".html", ".css")
        and path.relative_to(PACKAGE_DIRECTORY).parts[0] not in excluded_packages
    ]


def find_matching_lines(pattern, path, excluded_line_numbers=()):
    return [
        f"{path.relative_to(ROOT_DIRECTORY)}:{line_number}: {line.strip()}"
        for line_number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), start=1)
        if line_number not in excluded_line_numbers and pattern.search(line)
    ]


def list_help_line_numbers(path):
    """Return the lines of function docstrings and `help=` arguments, if `path` is in cli/."""
    if not path.is_relative_to(PACKAGE_DIRECTORY / "cli"):
        return set()
    help_nodes = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
            help_nodes.append(node.body[0])
        elif isinstance(node, ast.keyword) and node.arg == "help":
            help_nodes.append(node)
    return {number for node in help_nodes for number in range(node.lineno, node.end_lineno + 1)}


def list_client_terms():
    """Return each registered client's names and directories, and the variables in clients/."""
    terms = set()
    for client in list_clients():
        terms |= {client.name, client.name.replace("-", "_"), client.display_name}
        terms |= {os.path.relpath(path, Path.home()) for path in client.list_directories()}
    for path in (PACKAGE_DIRECTORY / "clients").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_string and ENVIRONMENT_VARIABLE_PATTERN.fullmatch(node.value):
                terms.add(node.value)
    return terms


def list_imported_modules(program):
    """Run `program` in a new interpreter, and return the names in its `sys.modules`."""
    program += "\nimport sys\nprint(*sys.modules, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return set(result.stderr.split())


def test_client_terms_include_names_directories_and_variables():
    expected = {"claude-code", "Claude Code", ".claude", "CLAUDE_PID", "codex", "CODEX_HOME"}
    assert list_client_terms() >= expected


def test_clients_are_known_only_in_clients_package():
    alternatives = "|".join(map(re.escape, sorted(list_client_terms())))
    # Next to a version number, as in gpt-5-codex, a client's name is part of a model's name.
    pattern = re.compile(rf"(?<!\d-)(?:{alternatives})(?!-\d)", re.IGNORECASE)
    violations = [
        line
        for path in list_source_files("clients")
        for line in find_matching_lines(pattern, path, list_help_line_numbers(path))
    ]
    assert violations == []


def test_ledger_sql_is_only_in_ledger_package():
    # A client may query its own database. The layers keep it from importing the ledger.
    paths = list_source_files("ledger", "clients")
    assert [line for path in paths for line in find_matching_lines(SQL_PATTERN, path)] == []


def test_function_names_are_verb_and_noun():
    functions = list_functions(PACKAGE_DIRECTORY)
    violations = [str(function) for function in functions if not is_verb_and_noun(function.name)]
    assert violations == [], f"Rename these functions, or add a missing verb to {VERBS_PATH}"


@pytest.mark.parametrize(
    ("name", "expected"),
    [("get_status", True), ("_is_open", True), ("status", False), ("get", False), ("my_x", False)],
)
def test_naming_rule_requires_known_verb_and_second_word(name, expected):
    assert is_verb_and_noun(name) is expected


@pytest.mark.processes
def test_report_with_new_call_imports_no_heavy_module(sandbox, repository):
    sandbox.append_call(repository)
    sandbox.run_cli("report")
    sandbox.append_call(repository)

    report_program = "from gitmeter.cli.main import run_cli\nassert run_cli(['report']) == 0"
    modules = list_imported_modules(report_program) - list_imported_modules(MINIMAL_TYPER_PROGRAM)

    assert "gitmeter.ingest.writer" in modules
    assert modules & HEAVY_MODULES == set()


@pytest.mark.processes
def test_generated_files_are_current():
    command = [sys.executable, "-m", "scripts.generator", "--check"]
    result = subprocess.run(command, cwd=ROOT_DIRECTORY, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def list_heading_anchors(page_path):
    headings = re.findall(r"^#+ (.+)", page_path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_documentation_links_resolve():
    broken_links = []
    for page_path in [*ROOT_DIRECTORY.glob("*.md"), *ROOT_DIRECTORY.glob("docs/**/*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page_path.read_text(encoding="utf-8")):
            filename, _, anchor = link.partition("#")
            target = page_path.parent / filename if filename else page_path
            if not target.exists() or (anchor and anchor not in list_heading_anchors(target)):
                broken_links.append(f"{page_path.name}: {link}")
    assert broken_links == []
