"""The signatures of a statement, and of the sections, replacements and tombstones in it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import asdict, replace

from gitmeter.consent.signed_documents import (
    MAX_DOCUMENT_BYTES,
    encode_canonical_json,
    encode_public_key,
    is_valid_signature,
    sign_content,
    sign_document,
)
from gitmeter.core.errors import GitmeterError
from gitmeter.core.escaping import escape_json_control_characters
from gitmeter.statements import schema
from gitmeter.statements.rows import list_statement_rows
from gitmeter.statements.schema import Replacement, Section, Statement, Tombstone

_SECTION_FORMAT = "gitmeter-clone"
_REPLACEMENT_FORMAT = "gitmeter-replacement"
_TOMBSTONE_FORMAT = "gitmeter-tombstone"


class StatementFile(NamedTuple):
    signed_json: bytes
    signature: bytes


class OversizedStatementError(GitmeterError):
    def __init__(self, row_count: int, byte_count: int, remedy: str) -> None:
        super().__init__(
            f"The statement is too large: expected at most {schema.MAX_ROW_COUNT:,} rows and "
            f"{MAX_DOCUMENT_BYTES:,} bytes, got {row_count:,} and {byte_count:,}. {remedy}"
        )


def sign_statement(statement_key: bytes, statement: Statement, oversize_remedy: str = "") -> bytes:
    """Return the file for `statement`, whose sections are signed already."""
    content = {
        "format": schema.FORMAT_NAME,
        "version": schema.FORMAT_VERSION,
        "person": statement.person,
        "repository": statement.repository_hash,
        "aliases": statement.alias_hashes,
        "root": statement.root_hash,
        "made": statement.created_at,
        "timezone": statement.timezone,
        "since": statement.since,
        "until": statement.until,
        "totals": schema.summarize_totals(statement.totals),
        "columns": schema.COLUMNS,
        "clones": statement.sections,
        "version_1_clones": statement.version_1_sections,
        "forgotten": statement.tombstones,
    }
    lines = [
        f' "{name}": {_format_value(value)}'
        for name, value in sign_document(statement_key, content).items()
    ]
    data = escape_json_control_characters("{\n" + ",\n".join(lines) + "\n}\n").encode()
    row_count = len(list_statement_rows(statement))
    if len(data) > MAX_DOCUMENT_BYTES or row_count > schema.MAX_ROW_COUNT:
        raise OversizedStatementError(row_count, len(data), oversize_remedy)
    return data


def _format_value(value: object) -> str:
    """Return canonical JSON with a newline before each section and row, and no other whitespace.

    The pattern cannot match in a string, where quotation marks are escaped.
    """
    text = encode_canonical_json(value).decode()
    return re.sub(r'(?=\{"clone":|\["[0-9-]{10}",(?!"[0-9-]{10}"\]))', "\n", text)


def split_statement_file(data: bytes) -> StatementFile | None:
    """Undo the layout of `sign_statement`, or return None if `data` does not have it."""
    *members, last_member = data.split(b',\n "')
    match = re.fullmatch(rb'signature": "([A-Za-z0-9+/=]+)"\n}\n', last_member)
    if not (match and members and members[0].startswith(b'{\n "')):
        return None
    members[0] = members[0].removeprefix(b'{\n "')
    members = sorted(member.replace(b'": ', b'":', 1).replace(b"\n", b"") for member in members)
    return StatementFile(b'{"%b}' % b',"'.join(members), match[1])


def sign_section(clone_key: bytes, section: Section, signer_fingerprint: str) -> Section:
    content = _get_section_content(section, signer_fingerprint)
    return replace(section, signature=sign_content(clone_key, _SECTION_FORMAT, content))


def is_valid_section(section: Section, signer_fingerprint: str) -> bool:
    encoded = encode_canonical_json(_get_section_content(section, signer_fingerprint))
    return is_valid_signature(
        section.clone, section.signature, _SECTION_FORMAT, encoded
    ) and _are_valid_replacements(section.replaces, section.clone)


def _get_section_content(section: Section, signer_fingerprint: str) -> dict[str, object]:
    """The signer is included, so that no other key's statement can hold a copy of the section."""
    content = asdict(section) | {"signer": signer_fingerprint}
    del content["signature"]
    return content


def sign_replacement(statement_key: bytes, version_1_id: str, clone_name: str) -> Replacement:
    content = {"clone": version_1_id, "by": clone_name}
    signature = sign_content(statement_key, _REPLACEMENT_FORMAT, content)
    return Replacement(version_1_id, encode_public_key(statement_key), signature)


def _are_valid_replacements(replacements: Sequence[Replacement], clone_name: str) -> bool:
    return all(
        is_valid_signature(
            replacement.key,
            replacement.signature,
            _REPLACEMENT_FORMAT,
            encode_canonical_json({"clone": replacement.clone, "by": clone_name}),
        )
        for replacement in replacements
    )


def sign_tombstone(clone_key: bytes, replacements: list[Replacement]) -> Tombstone:
    clone_name = encode_public_key(clone_key)
    signature = sign_content(clone_key, _TOMBSTONE_FORMAT, {"clone": clone_name})
    return Tombstone(clone_name, replacements, signature)


def is_valid_tombstone(tombstone: Tombstone) -> bool:
    encoded = encode_canonical_json({"clone": tombstone.clone})
    return is_valid_signature(
        tombstone.clone, tombstone.signature, _TOMBSTONE_FORMAT, encoded
    ) and _are_valid_replacements(tombstone.replaces, tombstone.clone)
