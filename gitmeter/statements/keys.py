"""The keys and hashes in a statement. No key links two repositories."""

import os
import re
from hashlib import sha256

from gitmeter.consent.signed_documents import compute_key_fingerprint, encode_public_key
from gitmeter.consent.signing_key import KEY_BYTES, derive_key
from gitmeter.core.errors import GitmeterError

HASH_LENGTH = 32  # hexadecimal digits
KEY_VARIABLE = "GITMETER_KEY"


def derive_statement_key(private_key: bytes, origin_id: str) -> bytes:
    """Return the private key that signs this user's statements for one repository."""
    return derive_key(private_key, f"statement {origin_id}")


def load_supplied_key() -> bytes | None:
    """Return the statement key in GITMETER_KEY, or None if that is unset or empty."""
    text = os.environ.get(KEY_VARIABLE, "").strip()
    if text and not re.fullmatch(f"[0-9a-fA-F]{{{2 * KEY_BYTES}}}", text):
        raise GitmeterError(  # without the value, which is a secret
            f"Invalid {KEY_VARIABLE}: expected {2 * KEY_BYTES} hexadecimal digits, got other text "
            f"of {len(text)} characters. Set it to the output of `git meter key export`."
        )
    return bytes.fromhex(text) or None


def is_supplied_key_empty() -> bool:
    """Return whether GITMETER_KEY is set but empty, as it is for a CI secret that is missing."""
    return KEY_VARIABLE in os.environ and not os.environ[KEY_VARIABLE].strip()


def compute_signer_fingerprint(statement_key: bytes) -> str:
    return compute_key_fingerprint(encode_public_key(statement_key))


def compute_repository_hash(repository_id: str) -> str:
    return sha256(f"gitmeter repository {repository_id}".encode()).hexdigest()[:HASH_LENGTH]


def compute_version_1_id(private_key: bytes, clone_id: str) -> str:
    """Return the hash that names the clone in a version 1 statement."""
    return derive_key(private_key, f"clone {clone_id}").hex()[:HASH_LENGTH]
