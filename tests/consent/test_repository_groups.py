"""Which clones a report covers, as origins are spelled differently and change."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.ledgers import RELEASE_NAMES, install_release_files, query_ledger


def create_clone(sandbox, name, url):
    """Create a measured clone with one call that is named `name`."""
    path = sandbox.create_repository(name)
    sandbox.run_git("remote", "add", "origin", url, cwd=path)
    sandbox.run_cli("on", "--no-hooks", cwd=path)
    sandbox.append_call(path, name, session=name)
    sandbox.run_cli("ingest")
    return path


def test_spellings_are_one_repository_and_keep_their_ids(sandbox):
    first = create_clone(sandbox, "first", "https://github.com/Acme/App.git")
    second = create_clone(sandbox, "second", "git@work:acme/app")
    (sandbox.home / ".ssh").mkdir()
    (sandbox.home / ".ssh/config").write_text("Host work\n  HostName github.com\n")
    for path in (first, second):
        calls = sandbox.get_calls_by("repository", cwd=path)
        assert calls == {"github.com/Acme/App": {"first", "second"}}
    rows = query_ledger(sandbox, "SELECT origin_id FROM clones ORDER BY 1")
    assert rows == [("github.com/Acme/App",), ("work/acme/app",)]


@pytest.mark.parametrize("is_deletion_seen_first", [False, True])
def test_deleted_clone_follows_changed_origin(sandbox, is_deletion_seen_first):
    kept = create_clone(sandbox, "kept", "host.example:old")
    shutil.rmtree(create_clone(sandbox, "deleted", "host.example:old"))
    if is_deletion_seen_first:
        sandbox.run_cli("ingest")
    for name in ("new", "newer"):
        sandbox.run_git("remote", "set-url", "origin", f"host.example:{name}", cwd=kept)
        calls = sandbox.get_calls_by("repository", cwd=kept)
        assert calls == {f"host.example/{name}": {"kept", "deleted"}}
    sandbox.run_cli("forget", "--yes", cwd=kept)
    assert b"host.example/new" not in sandbox.read_data_directory_bytes()


def test_projects_from_one_template_stay_apart(sandbox):
    paths = [create_clone(sandbox, name, "host.example:template") for name in ("one", "two")]
    for path in paths:
        sandbox.run_git("remote", "set-url", "origin", f"host.example:{path.name}", cwd=path)
        sandbox.run_cli("ingest")
    shutil.rmtree(paths[1])
    shutil.rmtree(create_clone(sandbox, "template", "host.example:template"))
    assert sandbox.get_calls_by("repository", "--all") == {
        f"host.example/{name}": {name} for name in ("one", "two", "template")
    }


def test_origin_password_reaches_neither_ledger_nor_report(sandbox):
    path = create_clone(sandbox, "acme", "hg::https://user:SECRET@host.example/x")
    assert sandbox.get_calls_by("repository", cwd=path) == {"host.example/x": {"acme"}}
    assert b"SECRET" not in sandbox.read_data_directory_bytes()


@pytest.mark.parametrize("release_name", RELEASE_NAMES)
@pytest.mark.parametrize("is_origin_changed", [False, True])
def test_migration_erases_a_stored_password(sandbox, release_name, is_origin_changed):
    install_release_files(sandbox, release_name)
    with closing(sqlite3.connect(sandbox.ledger_path, isolation_level=None)) as ledger:
        if ledger.execute("PRAGMA user_version").fetchone()[0] >= 3:
            pytest.skip("This release stores no credentials")
        ledger.execute("PRAGMA secure_delete = OFF")
        ledger.execute("UPDATE clones SET repository = 'hg/:https://u:SECRET@host.example/x'")
        if is_origin_changed:
            ledger.execute("UPDATE clones SET repository = 'host.example/x'")
    assert is_origin_changed or b"SECRET" in sandbox.read_data_directory_bytes()
    rows = sandbox.run_json("report", "--all", "--by", "repository")["rows"]
    assert [row["repository"] for row in rows] == ["host.example/x"]
    assert b"SECRET" not in sandbox.read_data_directory_bytes()
