"""Which statements a team report includes, and what it says of them."""

import pytest

from tests.support.teams import TeamMember, create_remote
from tests.support.transcripts import format_timestamp

DAY_SECONDS = 86_400


def get_today(sandbox):
    return format_timestamp(sandbox.get_time_ms())[:10]


@pytest.mark.parametrize(
    ("first_url", "second_url"),
    [
        ("https://github.com/Acme/App", "git@github.com:acme/app.git"),
        ("https://acme@dev.azure.com/acme/web/_git/app", "git@ssh.dev.azure.com:v3/acme/web/app"),
        ("https://git.example.com/scm/web/app.git", "ssh://git@git.example.com:7999/web/app.git"),
    ],
)
def test_spellings_of_one_origin_match_without_a_root_commit(
    sandbox, remote, first_url, second_url
):
    job = TeamMember(sandbox, remote.as_uri(), "job", "CI", clone_options=["--depth=1"])
    lead = TeamMember(sandbox, remote, "lead", is_measured=False)
    job.run_git("remote", "set-url", "origin", first_url)
    lead.run_git("remote", "set-url", "origin", second_url)
    job.append_call("job")
    assert lead.get_calls_by("person", "--with", job.export_statement("job.json")) == {
        "CI": {"job"}
    }


@pytest.mark.parametrize("url", ["work:acme/app", "git@github.com:contributor/app.git"])
def test_alias_or_fork_matches_by_its_root_commit(developer, reader, url):
    developer.run_git("remote", "set-url", "origin", url)
    path = developer.export_statement("statement.json")
    assert reader.get_calls_by("person", "--with", path) == {"Dév": {"developer"}}


def test_shallow_clone_matches_through_the_remote_that_it_pushed_to(sandbox, remote, reader):
    job = TeamMember(sandbox, remote.as_uri(), "job", "CI", clone_options=["--depth=1"])
    job.run_git("remote", "set-url", "origin", "work:acme/app")
    job.append_call("job")
    job.run_cli("sync", remote)
    assert reader.fetch_calls_by("person") == {"CI": {"job"}}


def test_ref_of_an_unrelated_repository_needs_all(sandbox, remote, reader):
    stranger = TeamMember(sandbox, create_remote(sandbox, "other.git"), "stranger", "Other")
    stranger.append_call("other")
    stranger.run_cli("sync", remote)
    assert reader.fetch_calls_by("person") == {}
    assert reader.fetch_calls_by("person", "--all") == {"Other": {"other"}}


def test_projects_from_one_template_stay_two(sandbox, remote, developer):
    sibling_remote = sandbox.root / "sibling.git"
    sandbox.run_git("clone", "--bare", remote, sibling_remote)
    sibling_clone = developer.create_second_clone(sibling_remote)
    teammate = TeamMember(sandbox, sibling_remote, "teammate", "Teammate")
    developer.append_call("own sibling", sibling_clone)
    teammate.append_call("teammate")
    teammate.run_cli("sync")
    developer.run_cli("sync", cwd=sibling_clone)
    assert developer.fetch_calls_by("person") == {"Dév": {"developer"}}
    calls = developer.get_calls_by("repository", "--team", "--all")
    assert sorted(calls.values(), key=len) == [{"developer"}, {"own sibling", "teammate"}]
    path = teammate.export_statement("teammate.json")
    assert "another repository" in developer.run_cli_expecting_error("report", "--with", path)


def test_repo_adds_the_refs_of_other_clones(sandbox, developer, reader):
    other = TeamMember(sandbox, create_remote(sandbox, "other.git"), "other", "Other")
    other.append_call("other")
    for member in (developer, other):
        member.run_cli("sync")
    arguments = ("--repo", developer.clone, "--repo", other.clone)
    calls = sandbox.get_calls_by("repository", *arguments, cwd=sandbox.root)
    assert calls == {f"{sandbox.root}/remote": {"developer"}, f"{sandbox.root}/other": {"other"}}
    message = reader.run_cli_expecting_error("report", "--repo", "missing", exit_code=2)
    assert 'Invalid --repo "missing"' in message


def test_unnamed_keys_are_separate_rows(sandbox, remote, reader):
    expected = {}
    for name in ("first", "second"):
        member = TeamMember(sandbox, remote, name)
        member.append_call(name)
        fingerprint = member.run_json("sync")["ref"].rpartition("/")[2]
        expected[f"(unnamed {fingerprint[:8]})"] = {name}
    assert reader.fetch_calls_by("person") == expected


def test_coverage_gives_each_persons_missing_days(sandbox, remote, developer):
    first_day = get_today(sandbox)
    developer.run_cli("sync")
    sandbox.advance_clock(DAY_SECONDS)
    second_day = get_today(sandbox)
    lead = TeamMember(sandbox, remote, "lead", "Lead")
    sandbox.advance_clock(DAY_SECONDS)
    lead.run_cli("sync")
    report = lead.run_json("report", "--team")
    assert report["period"]["unmeasured"] == []
    assert report["coverage"] == [
        {"person": "Dév", "missing": [{"since": second_day, "until": get_today(sandbox)}]},
        {"person": "Lead", "missing": [{"since": first_day, "until": first_day}]},
    ]
    text = " ".join(lead.run_cli("report", "--team", "--since", second_day).split())
    assert f"Missing for Dév (not measured, or not yet synced): {second_day} to" in text
    assert "Missing for Lead" not in text


def test_hint_before_any_fetch_is_sync(reader):
    notices = reader.run_cli_unchecked("report", "--team").stderr
    assert "git meter sync" in notices
    assert "git meter on" not in notices


def test_only_own_calls_are_to_be_claimed(lead, developer):
    developer.append_call("teammate's", branch="undeclared")
    developer.run_cli("sync")
    lead.run_cli("sync")
    text = lead.run_cli("report", "--team")
    assert "Unattributed" in text
    assert "git meter" not in text
    lead.append_call("own", branch="undeclared")
    assert "git meter" in lead.run_cli("report", "--team")


def test_team_report_equals_the_authors_report_on_every_axis(sandbox, developer, reader):
    sandbox.advance_clock(DAY_SECONDS)
    developer.append_call("other model", model="claude-haiku-4-5", branch="undeclared")
    developer.append_call("next day")
    developer.run_cli("sync")
    reader.run_cli("sync")
    for axes in ("task", "day,model", "month,person,agent", "client,ticket,repository"):
        expected = developer.run_json("report", "--by", axes)["rows"]
        assert reader.run_json("report", "--team", "--by", axes)["rows"] == expected


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_file_is_named_as_the_cause(developer, reader, encoding):
    path = developer.export_statement("statement.json")
    path.write_text(path.read_text(), encoding=encoding)
    for arguments in (["verify"], ["report", "--with"]):
        assert "UTF-16, as PowerShell's >" in reader.run_cli_expecting_error(*arguments, path)
