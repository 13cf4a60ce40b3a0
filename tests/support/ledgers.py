"""Direct access to a sandbox's ledger, and the ledgers of earlier releases in tests/fixtures."""

import json
import shutil
import sqlite3
from contextlib import closing
from typing import NamedTuple

from gitmeter.ledger.call_index import find_segment_ids
from gitmeter.model.calls import Call
from gitmeter.model.segments import decode_calls
from tests.support.samples import FIXTURES_DIRECTORY

RELEASE_NAMES = sorted(path.name for path in FIXTURES_DIRECTORY.glob("v*"))


class StoredCall(NamedTuple):
    call: Call
    attributes: dict[str, object]  # columns of its segment
    rate: tuple[int | None, ...] | None


def query_ledger(sandbox, statement, *parameters):
    with closing(sqlite3.connect(sandbox.ledger_path)) as ledger:
        return ledger.execute(statement, parameters).fetchall()


def load_stored_calls(sandbox):
    """Return each `StoredCall` by key, without ingesting. Assert that it is unique and indexed."""
    attribute_names = ("session_id", "branch", "model", "agent", "agent_id")
    stored_calls = {}
    with closing(sqlite3.connect(sandbox.ledger_path)) as ledger:
        rates = {
            rate_id: tuple(prices) for rate_id, *prices in ledger.execute("SELECT * FROM rates")
        }
        rows = ledger.execute(
            f"""SELECT encoded_calls, rate_id, {", ".join(attribute_names)}
            FROM segments JOIN segment_calls USING (segment_id) WHERE agent != 'overhead'"""
        )
        for encoded_calls, rate_id, *values in rows:
            attributes = dict(zip(attribute_names, values, strict=True))
            for call in decode_calls(encoded_calls):
                assert call.key not in stored_calls
                stored_calls[call.key] = StoredCall(call, attributes, rates.get(rate_id))
        assert find_segment_ids(ledger, set(stored_calls)).keys() == stored_calls.keys()
    return stored_calls


def install_release_files(sandbox, release_name, filenames=("ledger.sqlite", "key")):
    sandbox.data_directory.mkdir(exist_ok=True)
    for filename in filenames:
        shutil.copy(FIXTURES_DIRECTORY / release_name / filename, sandbox.data_directory)


def load_release_json(release_name, filename):
    return json.loads((FIXTURES_DIRECTORY / release_name / filename).read_text())


def assert_fields_preserved(objects, expected_objects):
    """Compare lists of JSON objects, ignoring fields that only `objects` have."""
    assert len(objects) == len(expected_objects)
    for actual, expected in zip(objects, expected_objects, strict=True):
        assert {field: actual[field] for field in expected} == expected


def assert_release_reports(sandbox, release_name):
    """Assert that `report` and `log` give what they gave in the release `release_name`."""
    expected_report = load_release_json(release_name, "report.json")
    report = sandbox.run_json("report", "--by", ",".join(expected_report["by"]))
    assert_fields_preserved(report["rows"], expected_report["rows"])
    expected_sessions = load_release_json(release_name, "log.json")["sessions"]
    assert_fields_preserved(sandbox.run_json("log")["sessions"], expected_sessions)
