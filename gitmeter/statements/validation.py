"""Reading a statement. Files and refs pass the same checks."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from typing import Any

import msgspec

from gitmeter.consent import signed_documents
from gitmeter.consent.signed_documents import compute_key_fingerprint
from gitmeter.statements import schema
from gitmeter.statements.rows import list_statement_rows, sum_rows
from gitmeter.statements.schema import (
    COLUMNS,
    InvalidStatementError,
    Statement,
    Version1Document,
    Version1Section,
    Version2Document,
)
from gitmeter.statements.signing import is_valid_section, is_valid_tombstone, split_statement_file

_MAX_DETAIL_LENGTH = 120


class NewerStatementError(InvalidStatementError):
    """The statement may be valid for a later release."""


def load_statement(path: str) -> Statement:
    """Return the statement in the file `path`, or raise InvalidStatementError."""
    try:
        return parse_statement(signed_documents.read_document_file(path))
    except InvalidStatementError as error:
        raise InvalidStatementError(error.cause, path, error.remedy) from None


def parse_statement(data: bytes) -> Statement:
    """Check the size, signature, field types and consistency of `data`.

    The signatures inside it are left to `verify_clone_signatures`.
    """
    document = _decode_unmodified_file(data) or _decode_any_file(data)
    if tuple(document.columns) != COLUMNS:
        raise InvalidStatementError(f"columns differs from those of version {document.version}")
    statement = _convert_document(document)
    _validate_sections(statement)
    rows = list_statement_rows(statement)
    if len(rows) > schema.MAX_ROW_COUNT:
        raise InvalidStatementError(
            f"expected at most {schema.MAX_ROW_COUNT:,} rows, got {len(rows):,}"
        )
    if rows and document.since and (day := min(row.day for row in rows)) < document.since:
        raise InvalidStatementError(f"row date {day} is before since={document.since}")
    if rows and document.until and (day := max(row.day for row in rows)) > document.until:
        raise InvalidStatementError(f"row date {day} is after until={document.until}")
    statement.totals = sum_rows(rows)
    for column, field in schema.TOTALS_FIELDS_BY_COLUMN.items():
        if (getattr(statement.totals, field) or 0) > schema.MAX_COLUMN_SUM:
            raise InvalidStatementError(
                f"column {column} is malformed (expected a sum of at most "
                f"{schema.MAX_COLUMN_SUM:.0e})"
            )
    if document.totals != (expected_totals := schema.summarize_totals(statement.totals)):
        expected_json = msgspec.json.encode(expected_totals).decode()
        raise InvalidStatementError(f"totals differs from the sum of the rows, {expected_json}")
    return statement


def _decode_unmodified_file(data: bytes) -> Version2Document | None:
    """Decode a valid file in the layout of `sign_statement`, without encoding it again."""
    if len(data) > signed_documents.MAX_DOCUMENT_BYTES or not (file := split_statement_file(data)):
        return None
    # Only the signed bytes are decoded, so the layout cannot hide anything from the signature.
    signed_json = b'{"signature":"%b",%b' % (file.signature, file.signed_json[1:])
    try:
        document = msgspec.json.decode(signed_json, type=Version2Document)
    except ValueError, RecursionError, msgspec.DecodeError:
        return None
    is_valid = signed_documents.is_valid_signature(
        document.key, document.signature, document.format, file.signed_json
    )
    return document if is_valid else None


def _decode_any_file(data: bytes) -> Version1Document | Version2Document:
    fields = signed_documents.decode_document(data, InvalidStatementError)
    if fields.get("format") != schema.FORMAT_NAME:
        raise InvalidStatementError("it is not a gitmeter statement")
    version = fields.get("version")
    if isinstance(version, int) and version > schema.FORMAT_VERSION:
        raise NewerStatementError(
            f"it has a newer version, {version}, and this gitmeter reads up to version "
            f"{schema.FORMAT_VERSION}",
            remedy="Upgrade gitmeter.",
        )
    if not signed_documents.has_valid_signature(fields):
        raise InvalidStatementError(signed_documents.ALTERED_CAUSE)
    try:
        if version == 1:
            return msgspec.convert(fields, Version1Document)
        return msgspec.convert(fields, Version2Document)
    except msgspec.ValidationError as error:
        raise InvalidStatementError(_describe_malformed_field(str(error))) from None


def _describe_malformed_field(message: str) -> str:
    """Turn msgspec's "DETAIL - at `$.clones[0].rows[1][7]`" into "clones.0.rows.1.calls ..."."""
    detail, separator, path = message.rpartition(" - at `$")
    if not separator:
        return f"it is malformed ({message[:_MAX_DETAIL_LENGTH]})"
    names = re.findall(r"\w+", path)
    if names[-3:-2] == ["rows"]:
        names[-1] = COLUMNS[int(names[-1])]
    return f"{'.'.join(names)} is malformed ({detail[:_MAX_DETAIL_LENGTH]})"


def _convert_document(document: Version1Document | Version2Document) -> Statement:
    statement = Statement(
        fingerprint=compute_key_fingerprint(document.key),
        person=document.person,
        repository_hash=document.repository,
        created_at=document.made,
        timezone=document.timezone,
        since=document.since,
        until=document.until,
        signature=document.signature,
    )
    if isinstance(document, Version2Document):
        statement.alias_hashes, statement.root_hash = document.aliases, document.root
        statement.sections, statement.tombstones = document.clones, document.forgotten
        statement.version_1_sections = document.version_1_clones
    else:
        shared_fields: dict[str, Any] = {
            name: getattr(document, name)
            for name in ("person", "made", "timezone", "since", "until")
        }
        statement.version_1_sections = [
            Version1Section(clone.clone, clone.measured, clone.rows, **shared_fields)
            for clone in document.clones
        ]
    return statement


def _validate_sections(statement: Statement) -> None:
    counts = Counter((section.clone, section.part) for section in statement.sections)
    counts.update((section.clone, 0) for section in statement.version_1_sections)
    for (clone_name, _), count in counts.items():
        if count > 1:
            raise InvalidStatementError(f"clone {clone_name} is listed twice")


def verify_clone_signatures(
    statement: Statement, clone_names: Container[str] | None = None
) -> None:
    """Raise InvalidStatementError unless the clones in `clone_names`, or all, signed their part."""
    for section in statement.sections:
        is_selected = clone_names is None or section.clone in clone_names
        if is_selected and not is_valid_section(section, statement.fingerprint):
            raise InvalidStatementError(f"clone {section.clone} did not sign its rows")
    for tombstone in statement.tombstones:
        is_selected = clone_names is None or tombstone.clone in clone_names
        if is_selected and not is_valid_tombstone(tombstone):
            raise InvalidStatementError(f"clone {tombstone.clone} did not sign its tombstone")


def find_contested_clones(statements: Iterable[Statement]) -> set[str]:
    """Return the clones whose signatures decide between the statements of different keys.

    For any other clone the statement's own signature is enough, since a false claim could change
    only that key's figures. This saves 20,000 verifications for a year of CI jobs.
    """
    statements = list(statements)
    version_1_ids = {s.clone for statement in statements for s in statement.version_1_sections}
    signers_by_clone: dict[str, str] = {}
    contested_names = set()
    for statement in statements:
        for claim in statement.claims:
            signer = signers_by_clone.setdefault(claim.clone, statement.fingerprint)
            if signer != statement.fingerprint or any(
                replacement.clone in version_1_ids for replacement in claim.replaces
            ):
                contested_names.add(claim.clone)
    return contested_names
