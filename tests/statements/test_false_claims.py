"""No statement can lower or take over another key's figures."""

import json

import msgspec
import pytest

from gitmeter.consent.signed_documents import encode_public_key, sign_document
from gitmeter.statements import refs
from gitmeter.statements.keys import compute_signer_fingerprint
from gitmeter.statements.rows import sum_rows
from gitmeter.statements.schema import Replacement, Row, Section, summarize_totals
from gitmeter.statements.signing import sign_replacement, sign_section, sign_tombstone

OTHER_KEY, OTHER_CLONE_KEY = bytes(32), bytes([1] * 32)


def copy_section(content):
    pass


def rename_person(content):
    content["clones"][0] |= {"person": "Other", "revision": 99}


def empty_section(content):
    content["clones"][0] |= {"rows": [], "revision": 99}


def add_tombstone(content):
    tombstone = msgspec.to_builtins(sign_tombstone(OTHER_CLONE_KEY, []))
    content["forgotten"] = [tombstone | {"clone": content["clones"].pop()["clone"]}]


def sign_as_other(content):
    del content["signature"]
    rows = [row for section in content["clones"] for row in section["rows"]]
    content["totals"] = summarize_totals(sum_rows(msgspec.convert(rows, list[Row])))
    return json.dumps(sign_document(OTHER_KEY, content)).encode()


def commit_as_other(remote, content):
    refs.commit_statement(str(remote), refs.get_statement_ref(OTHER_KEY), sign_as_other(content))


@pytest.mark.parametrize("modify", [copy_section, rename_person, empty_section, add_tombstone])
def test_claim_on_another_keys_clone_is_rejected(sandbox, remote, developer, reader, modify):
    developer.run_cli("sync")
    content = json.loads(developer.run_cli("export"))
    modify(content)
    commit_as_other(remote, content)
    for member in (reader, developer):
        assert member.fetch_calls_by("person") == {"Dév": {"developer"}}
        assert "did not sign" in member.run_cli_unchecked("report", "--team").stderr
    path = sandbox.root / "false.json"
    path.write_bytes(sign_as_other(content | {"signature": ""}))
    assert "did not sign" in reader.run_cli_expecting_error("verify", path)
    assert "did not sign" in reader.run_cli_expecting_error("report", "--team", "--with", path)


@pytest.mark.parametrize("has_victims_key", [False, True])
def test_version_1_rows_are_replaced_only_with_their_keys_permission(
    remote, developer, reader, has_victims_key
):
    victim = json.loads(developer.export_version_1_statement("old.json", True).read_text())
    content = json.loads(developer.run_cli("export"))
    clone_name = encode_public_key(OTHER_CLONE_KEY)
    replacement = sign_replacement(OTHER_KEY, victim["clones"][0]["clone"], clone_name)
    if has_victims_key:
        replacement = Replacement(replacement.clone, victim["key"], replacement.signature)
    section = msgspec.convert(content["clones"][0], Section)
    section.clone, section.person, section.replaces = clone_name, "Other", [replacement]
    section = sign_section(OTHER_CLONE_KEY, section, compute_signer_fingerprint(OTHER_KEY))
    commit_as_other(remote, content | {"clones": [msgspec.to_builtins(section)]})
    assert reader.fetch_calls_by("person", "--person", "Dév") == {"Dév": {"developer"}}


def test_version_1_statement_with_another_keys_clone_id_takes_nothing(remote, developer, reader):
    content = json.loads(developer.export_version_1_statement("old.json", True).read_text())
    commit_as_other(remote, content | {"person": "Other"})
    assert reader.fetch_calls_by("person", "--person", "Dév") == {"Dév": {"developer"}}


def test_team_report_skips_a_ref_with_wrong_totals(remote, developer, reader):
    content = json.loads(developer.run_cli("export"))
    del content["signature"]
    content["totals"]["calls"] = 7
    data = json.dumps(sign_document(OTHER_KEY, content)).encode()
    refs.commit_statement(str(remote), refs.get_statement_ref(OTHER_KEY), data)
    assert reader.fetch_calls_by("person") == {}
    assert "totals differs" in reader.run_cli_unchecked("report", "--team").stderr
