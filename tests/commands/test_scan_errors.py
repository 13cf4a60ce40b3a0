"""Paths and options that `scan` and `show` cannot use."""

from tests.support.samples import SAMPLES_DIRECTORY


def test_scan_rejects_a_missing_path(sandbox):
    assert "does not exist" in sandbox.run_cli_expecting_error("scan", "missing")


def test_scan_rejects_a_text_file(sandbox):
    (sandbox.root / "notes.txt").write_text("some notes\n")
    assert "no known format" in sandbox.run_cli_expecting_error("scan", "notes.txt")


def test_show_rejects_jsonl_of_an_unknown_format(sandbox):
    (sandbox.root / "other.jsonl").write_text('{"a": 1}\n')
    assert "no known format" in sandbox.run_cli_expecting_error("show", "other.jsonl")


def test_scan_rejects_invalid_zstd_data(sandbox):
    (sandbox.root / "invalid.jsonl.zst").write_text("not zstd at all")
    assert "zstd" in sandbox.run_cli_expecting_error("scan", "invalid.jsonl.zst")


def test_scan_says_that_a_directory_has_no_sources(sandbox):
    (sandbox.root / "empty").mkdir()
    assert "No log" in sandbox.run_cli_unchecked("scan", "empty").stderr


def test_scan_rejects_an_axis_that_needs_the_ledger(sandbox):
    arguments = ("scan", SAMPLES_DIRECTORY, "--by", "task")
    assert "needs the ledger" in sandbox.run_cli_expecting_error(*arguments, exit_code=2)
