"""The content of an exported statement."""

import json
import os

from tests.support.transcripts import SESSION_1, format_timestamp

OUTPUT_PICODOLLARS_PER_TOKEN = 25 * 10**6


def test_statement_names_no_path_remote_or_session(sandbox, developer):
    text = developer.export_statement("statement.json").read_text()
    for private_text in (str(sandbox.root), "remote", SESSION_1):
        assert private_text not in text


def test_each_repository_has_its_own_key_and_id(sandbox, developer):
    other_repository = sandbox.create_repository("other")
    developer.run_cli("on", cwd=other_repository)
    statement = json.loads(developer.run_cli("export"))
    other_statement = json.loads(developer.run_cli("export", cwd=other_repository))
    assert statement["key"] != other_statement["key"]
    assert statement["repository"] != other_statement["repository"]


def test_statement_has_the_measured_days_and_exact_rows(sandbox, developer):
    statement = json.loads(developer.export_statement("statement.json").read_text())
    today = format_timestamp(sandbox.get_time_ms())[:10]
    output_count = sandbox.calls.register_call("developer").output_count
    (clone,) = statement["clones"]
    assert clone["measured"] == [[today, today]]
    (row,) = clone["rows"]
    expected = {
        "day": today,
        "ticket": "ABC-1",
        "output": output_count,
        "output_picodollars": output_count * OUTPUT_PICODOLLARS_PER_TOKEN,
    }
    assert dict(zip(statement["columns"], row, strict=True)).items() >= expected.items()


def test_moved_clone_keeps_its_id_in_statements(developer):
    (clone,) = json.loads(developer.run_cli("export"))["clones"]
    moved_path = developer.clone.with_name("moved")
    os.rename(developer.clone, moved_path)
    developer.run_cli("on", cwd=moved_path)
    (moved_clone,) = json.loads(developer.run_cli("export", cwd=moved_path))["clones"]
    assert moved_clone["clone"] == clone["clone"]


def test_export_refuses_a_time_of_day(developer):
    arguments = ("export", "--since", "2027-01-01T10:00")
    assert "whole days" in developer.run_cli_expecting_error(*arguments, exit_code=2)


def test_statement_names_no_commit_or_branch(developer):
    text = developer.run_cli("export")
    for commit_id in developer.run_git("rev-list", "HEAD").split():
        assert commit_id[:12] not in text
    assert text.count('"main"') == 1  # the agent
