"""`verify`: checking a signed document of any format."""

from collections.abc import Callable

from gitmeter.billing import document
from gitmeter.billing.document import Invoice
from gitmeter.consent.signed_documents import (
    InvalidDocumentError,
    decode_document,
    read_document_file,
)
from gitmeter.statements import schema
from gitmeter.statements.schema import InvalidStatementError, Statement
from gitmeter.statements.validation import parse_statement, verify_clone_signatures

type VerifiedDocument = Statement | Invoice


def _verify_statement(data: bytes) -> Statement:
    statement = parse_statement(data)
    verify_clone_signatures(statement)
    return statement


_PARSERS: dict[str, Callable[[bytes], VerifiedDocument]] = {
    schema.FORMAT_NAME: _verify_statement,
    document.FORMAT_NAME: document.verify_invoice,
}


def verify_document(path: str) -> VerifiedDocument:
    """Return the document in the file `path`, or raise InvalidDocumentError."""
    data = read_document_file(path)
    try:
        format_name = decode_document(data, InvalidStatementError).get("format")
        return _PARSERS.get(str(format_name), _verify_statement)(data)
    except InvalidDocumentError as error:
        raise type(error)(error.cause, path, error.remedy) from None
