"""Signed JSON documents. A signature covers the content, so reformatting keeps it valid.

The signed message is a format name, a newline, and the content as compact JSON with sorted keys.
The format name keeps a signature for one kind of document from being valid for another.
"""

import codecs
from base64 import b64decode, b64encode
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgspec

from gitmeter.consent.signing_key import create_signer
from gitmeter.core.errors import GitmeterError

FINGERPRINT_LENGTH = 32  # hexadecimal digits
MAX_DOCUMENT_BYTES = 32 << 20
OVERSIZE_CAUSE = f"it is larger than {MAX_DOCUMENT_BYTES >> 20} MB"
ALTERED_CAUSE = "the signature does not match, so the content was altered"


class InvalidDocumentError(GitmeterError):
    """A document is rejected. `cause` is a clause, such as "it is not a gitmeter statement"."""

    noun = "file"

    def __init__(self, cause: str, path: str = "", remedy: str = "Request a new export.") -> None:
        subject = f"{self.noun} {path}" if path else self.noun
        super().__init__(f"Invalid {subject}: {cause}. {remedy}")
        self.cause = cause
        self.remedy = remedy


def encode_public_key(private_key: bytes) -> str:
    """Return the public key of `private_key` in base64, as documents hold it."""
    return b64encode(create_signer(private_key).public_key().public_bytes_raw()).decode()


def compute_key_fingerprint(public_key: str) -> str:
    """Return the fingerprint of a base64 `public_key`."""
    return sha256(b64decode(public_key)).hexdigest()[:FINGERPRINT_LENGTH]


def encode_canonical_json(content: object) -> bytes:
    return msgspec.json.encode(content, order="sorted")


def sign_content(private_key: bytes, format_name: str, content: object) -> str:
    """Return the base64 signature of `content`."""
    message = f"{format_name}\n".encode() + encode_canonical_json(content)
    return b64encode(create_signer(private_key).sign(message)).decode()


def is_valid_signature(public_key: str, signature: str, format_name: str, encoded: bytes) -> bool:
    """Return whether `signature` is by `public_key` for the canonical JSON `encoded`."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        signature_bytes = b64decode(signature, validate=True)
        verifier = Ed25519PublicKey.from_public_bytes(b64decode(public_key, validate=True))
        verifier.verify(signature_bytes, f"{format_name}\n".encode() + encoded)
    except InvalidSignature, TypeError, ValueError:
        return False
    # Base64 has unused bits, so several strings decode to the same signature.
    return b64encode(signature_bytes).decode() == signature


def sign_document(private_key: bytes, document: Mapping[str, Any]) -> dict[str, Any]:
    """Return `document`, which has a `format`, with `key` and `signature` added."""
    content = {**document, "key": encode_public_key(private_key)}
    return content | {"signature": sign_content(private_key, content["format"], content)}


def has_valid_signature(document: Mapping[str, Any]) -> bool:
    """Return whether a decoded document is signed by the key that it contains."""
    content = {name: value for name, value in document.items() if name != "signature"}
    try:
        encoded = encode_canonical_json(content)
        return is_valid_signature(content["key"], document["signature"], content["format"], encoded)
    except LookupError, RecursionError:
        return False


def read_document_file(path: str) -> bytes:
    """Return the content of `path`, of which `decode_document` rejects an oversized one."""
    with open(path, "rb") as file:
        return file.read(MAX_DOCUMENT_BYTES + 1)


def decode_document(
    data: bytes, error_type: type[InvalidDocumentError] = InvalidDocumentError
) -> dict[str, Any]:
    """Return the JSON object in `data`, or {} for other JSON. The signature is not checked."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:2]:
        raise error_type(
            "it is encoded in UTF-16, as PowerShell's > writes it, and not in UTF-8",
            remedy="Write it again with -o FILE instead of >.",
        )
    if len(data) > MAX_DOCUMENT_BYTES:
        raise error_type(OVERSIZE_CAUSE)
    try:
        fields = msgspec.json.decode(data.decode("utf-8-sig"))
    except ValueError, RecursionError, msgspec.DecodeError:
        raise error_type(
            "it is not valid JSON in UTF-8, so it is truncated or not a statement"
        ) from None
    return fields if isinstance(fields, dict) else {}
