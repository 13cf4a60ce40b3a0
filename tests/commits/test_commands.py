"""`--commits` and `trailer`."""

import pytest

from tests.support.transcripts import SESSION_1, SESSION_2

DOLLAR_CALL = {"output": 40_000, "usage": {"input_tokens": 0}}  # at $25 per million


def test_commits_filter_takes_any_range_and_repeats(feature):
    first, second, third = map(feature.commit_call, ("first", "second", "third"))
    feature.append_call("pending")
    for arguments, expected in [
        (["main..HEAD"], {first, second, third}),
        (["HEAD^!"], {third}),
        (["HEAD~ ^HEAD~2"], {second}),
        (["main...feat~2", "--commits", "HEAD^!"], {first, third}),
        (["HEAD..HEAD"], set()),
    ]:
        assert feature.get_calls_by_commit("--commits", *arguments).keys() == expected


def test_markdown_lists_the_range_in_order_with_subjects(sandbox, feature):
    first = feature.commit_call("first", "-m", "Parse a | b")
    second = feature.commit_call("second")
    arguments = "--commits", "main..HEAD", "--by", "commit", "--format", "markdown"
    title, _, _, _, *rows = sandbox.run_cli("report", *arguments).splitlines()
    assert "commits main..HEAD" in title
    assert rows[0].startswith(f"| {first[:10]} Parse a \\| b | 1 |")
    assert rows[1].startswith(f"| {second[:10]} second | 1 |")


def test_title_and_json_have_the_time_of_day(sandbox, project):
    arguments = "report", "--since", "2099-01-31T14:00"
    assert "since 2099-01-31 14:00" in sandbox.run_cli(*arguments)
    assert sandbox.run_json(*arguments)["period"]["since_time"] == "14:00"


def test_log_and_tools_count_only_the_calls_of_the_range(sandbox, feature):
    for tool in ("Read", "Edit"):
        feature.append_call(tool, tools=[tool])
        feature.create_commit(f"Use {tool}")
    (session,) = sandbox.run_json("log", "--commits", "HEAD^!")["sessions"]
    assert (session["calls"], session["tool_calls"]) == (1, {"Edit": 1})
    assert sandbox.run_json("tools", "--commits", "HEAD~^!")["totals"]["tool_calls"] == {"Read": 1}
    label = f"{feature.get_hash()[:10]} Use Edit: 1 tool call"
    assert label in sandbox.run_cli("tools", "--by", "commit")


@pytest.mark.parametrize(("text", "exit_code"), [("main..nope", 1), ("--output=x", 2), ("", 2)])
def test_invalid_range_is_named(sandbox, project, text, exit_code):
    error = sandbox.run_cli_expecting_error("report", f"--commits={text}", exit_code=exit_code)
    assert f'Invalid --commits "{text}"' in error
    assert not (project.path / "x").exists()


def test_trailer_has_the_cost_that_the_next_commit_takes(sandbox, feature):
    feature.commit_call("committed")
    assert sandbox.run_cli("trailer") == "AI-Cost: $0.00\n"
    feature.append_call(None, **DOLLAR_CALL)
    feature.append_call(None, SESSION_2, branch="main", **DOLLAR_CALL)
    feature.run_git("branch", "-m", "renamed")
    feature.append_call(None, **DOLLAR_CALL)
    trailer = sandbox.run_cli("trailer").strip()
    feature.create_commit("work", "-m", "work", "--trailer", trailer)
    assert feature.run_git("log", "-1", "--format=%(trailers)") == "AI-Cost: $2.00"
    assert sandbox.run_json("report", "--commits", "HEAD^!")["totals"]["cost_usd"] == 2


def test_trailer_in_a_session_counts_its_calls_before_it_created_the_branch(sandbox, project):
    project.append_call(None, **DOLLAR_CALL)
    project.run_git("switch", "-c", "feat")
    assert sandbox.run_cli("trailer") == "AI-Cost: $0.00\n"
    environment = {"CLAUDE_CODE_SESSION_ID": SESSION_1}
    assert sandbox.run_json("trailer", env=environment)["totals"]["cost_usd"] == 1


def test_trailer_on_a_detached_head(sandbox, project):
    project.run_git("switch", "--detach")
    project.append_call(None, **DOLLAR_CALL)
    assert sandbox.run_cli("trailer") == "AI-Cost: $1.00\n"


def test_trailer_claims_no_cost_in_an_unmeasured_clone(sandbox):
    path = sandbox.create_repository("other")
    assert "not measured" in sandbox.run_cli_expecting_error("trailer", cwd=path)


def test_commits_filter_fetches_nothing_in_a_partial_clone(sandbox):
    remote = sandbox.create_repository("remote")
    sandbox.run_git("config", "uploadpack.allowFilter", "true", cwd=remote)
    clone = sandbox.root / "partial"
    sandbox.run_git("clone", "--filter=blob:none", remote.as_uri(), clone)
    sandbox.run_git("commit", "--allow-empty", "-m", "later", cwd=remote)
    missing_hash = sandbox.run_git("rev-parse", "HEAD", cwd=remote)
    sandbox.run_cli("on", "--no-hooks", cwd=clone)

    error = sandbox.run_cli_expecting_error("report", "--commits", missing_hash, cwd=clone)

    assert error.startswith(f'Invalid --commits "{missing_hash}"')
    local_objects = sandbox.run_git("cat-file", "--batch-all-objects", "--batch-check", cwd=clone)
    assert missing_hash not in local_objects
