"""`off` before its ingest, a clock that is corrected, and a lost key."""

import os
import shutil

import pytest

from gitmeter.consent import clock_correction
from gitmeter.core.locking import INGEST_LOCK, acquire_lock
from gitmeter.ledger.clock_readings import ClockReading
from tests.support.sandbox import wait_until

HOUR_SECONDS = 3600


@pytest.fixture(params=["same boot", "rebooted"])
def correct_clock(sandbox, monkeypatch, request):
    """Return a function that sets the clock back by an hour."""

    def set_clock_back():
        sandbox.advance_clock(-HOUR_SECONDS)
        if request.param == "rebooted":
            monkeypatch.setattr(clock_correction, "read_clock", lambda: ClockReading("new", 0))
        sandbox.wait_for_later_birth_time()

    return set_clock_back


def test_off_closes_consent_before_it_waits_for_the_ingest_lock(sandbox, repository):
    sandbox.append_call(repository, "before")
    with acquire_lock(INGEST_LOCK):
        process = sandbox.spawn_cli("off")
        wait_until(lambda: " open " not in (repository / ".git/config").read_text())
        sandbox.append_call(repository, "while waiting")
        assert process.poll() is None
    process.communicate()
    assert process.returncode == 0
    assert sandbox.get_stored_calls() == {"before"}


def test_clock_is_fast_at_off(sandbox, repository, correct_clock):
    sandbox.append_call(repository, "before")
    sandbox.wait_for_later_birth_time()
    sandbox.advance_clock(HOUR_SECONDS)
    sandbox.run_cli("off")
    correct_clock()
    sandbox.append_call(repository, "after off")
    assert not sandbox.run_json("status")["measured"]
    assert sandbox.get_stored_calls() == {"before"}
    sandbox.run_cli("on")
    sandbox.append_call(repository, "after on")
    assert sandbox.get_stored_calls() == {"before", "after on"}


def test_clock_correction_after_off_is_first_seen_hours_later(sandbox, repository, monkeypatch):
    sandbox.advance_clock(HOUR_SECONDS)
    sandbox.run_cli("off")
    sandbox.advance_clock(60 - HOUR_SECONDS)
    sandbox.append_call(repository, "after off", time_ms=sandbox.get_time_ms() + 1000)
    reading = clock_correction.read_clock()
    monkeypatch.setattr(clock_correction, "read_clock", lambda: reading)
    sandbox.advance_clock(5 * HOUR_SECONDS)
    assert sandbox.get_stored_calls() == set()


def test_clock_is_fast_at_on(sandbox, correct_clock):
    repository = sandbox.create_repository("acme")
    sandbox.append_call(repository, "before")
    sandbox.wait_for_later_birth_time()
    sandbox.advance_clock(HOUR_SECONDS - 60)
    sandbox.append_call(repository, "before, by the fast clock")
    sandbox.advance_clock(60)
    sandbox.run_cli("on", cwd=repository)
    correct_clock()
    sandbox.append_call(repository, "after on")
    assert sandbox.run_json("status", cwd=repository)["measured"]
    sandbox.run_cli("task", "login", cwd=repository)
    sandbox.append_call(repository, "after task")
    expected = {None: {"after on"}, "login": {"after task"}}
    assert sandbox.get_calls_by("task", cwd=repository) == expected
    sandbox.run_cli("off", cwd=repository)
    sandbox.advance_clock(2 * HOUR_SECONDS)
    sandbox.append_call(repository, "after off")
    assert sandbox.get_stored_calls() == {"after on", "after task"}


@pytest.mark.parametrize("is_corrected", [False, True])
def test_clock_is_slow_at_on(sandbox, is_corrected):
    repository = sandbox.create_repository("acme")
    sandbox.advance_clock(2 * HOUR_SECONDS)  # so that the slow clock is past the clone's birth
    sandbox.append_call(repository, "before")
    os.utime(sandbox.get_transcript_path(), (sandbox.get_time_ms() / 1000,) * 2)
    sandbox.advance_clock(-HOUR_SECONDS)
    sandbox.run_cli("on", cwd=repository)
    sandbox.advance_clock(HOUR_SECONDS)
    sandbox.append_call(repository, "after on")
    if not is_corrected:
        sandbox.advance_clock(60 - HOUR_SECONDS)
    assert sandbox.get_stored_calls() == {"after on"}
    sandbox.append_call(repository, "in the same file")
    assert sandbox.get_stored_calls() == {"after on", "in the same file"}


def test_clock_is_slow_at_off(sandbox):
    repository, unmeasured = map(sandbox.create_repository, ("acme", "unmeasured"))
    sandbox.append_call(repository, "before on")
    sandbox.run_cli("on", cwd=repository)
    sandbox.append_call(repository, "before off")
    sandbox.append_call(unmeasured, "elsewhere")
    sandbox.advance_clock(-HOUR_SECONDS)
    sandbox.run_cli("off", cwd=repository)
    sandbox.append_call(repository, "after off, by the slow clock")
    sandbox.advance_clock(HOUR_SECONDS)
    sandbox.append_call(repository, "after off")
    assert not sandbox.run_json("status", cwd=repository)["measured"]
    assert sandbox.get_stored_calls() == {"before off"}


def test_restoring_the_backup_does_not_undo_off(sandbox, repository):
    sandbox.append_call(repository, "before")
    sandbox.run_cli("ingest")
    sandbox.run_cli("off")
    sandbox.append_call(repository, "after off")
    os.chdir(sandbox.root)
    shutil.rmtree(repository)
    sandbox.ledger_path.write_bytes(b"")
    sandbox.run_cli_unchecked("doctor", "--repair")
    assert sandbox.get_stored_calls() == {"before"}


def test_on_after_a_lost_key_names_the_other_clones(sandbox, repository):
    measured, stopped, shared = map(sandbox.create_repository, ("measured", "stopped", "shared"))
    for path in (measured, stopped, shared):
        sandbox.run_cli("on", "--no-hooks", cwd=path)
    sandbox.run_cli("on", "--no-hooks", cwd=shared, env={"GITMETER_HOME": sandbox.root / "other"})
    for path in (stopped, shared):
        sandbox.run_cli("off", cwd=path)
    sandbox.key_path.unlink()

    result = sandbox.run_cli_unchecked("on", "--no-hooks")
    assert f"git -C {measured} meter on" in result.stderr
    assert sandbox.run_json("on", "--no-hooks")["needs_consent"] == [str(measured)]
    assert sandbox.run_json("on", "--no-hooks", cwd=measured)["needs_consent"] == []
