"""The user's Ed25519 key, which signs consent and from which statement keys are derived."""

import os
from typing import TYPE_CHECKING

from gitmeter.core.errors import GitmeterError
from gitmeter.core.filesystem import write_file_atomically
from gitmeter.core.paths import KEY_FILENAME, get_data_path

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

KEY_BYTES = 32
_MAX_KEY_FILE_BYTES = 1024


class KeyUnavailableError(GitmeterError):
    def __init__(self) -> None:
        super().__init__(f"No call can be stored, and none is lost: {describe_key_problem()}.")


def describe_key_problem() -> str:
    """Return a clause that says why `load_private_key` fails, with the remedy."""
    path = get_data_path(KEY_FILENAME)
    if os.path.lexists(path):
        return f"the key {path} cannot be read; restore it, or delete it and run `git meter on`"
    return f"the key {path} is missing; restore it, set GITMETER_HOME, or run `git meter on`"


def load_private_key() -> bytes | None:
    """Return None if the key is missing, unreadable or malformed."""
    try:
        with open(get_data_path(KEY_FILENAME), encoding="ascii") as file:
            private_key = bytes.fromhex(file.read(_MAX_KEY_FILE_BYTES))
    except OSError, ValueError:
        return None
    return private_key if len(private_key) == KEY_BYTES else None


def ensure_private_key() -> bytes:
    """Return the key, creating it if it is missing.

    Call this inside a ledger transaction, so that two commands cannot each create one.
    """
    path = get_data_path(KEY_FILENAME)
    if not os.path.lexists(path):
        write_file_atomically(path, os.urandom(KEY_BYTES).hex().encode() + b"\n")
    if private_key := load_private_key():
        return private_key
    raise KeyUnavailableError


def create_signer(private_key: bytes) -> Ed25519PrivateKey:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(private_key)


def derive_key(private_key: bytes, purpose: str) -> bytes:
    """Return a key that reveals neither `private_key` nor the key for another `purpose`."""
    import hmac

    return hmac.digest(private_key, purpose.encode(), "sha256")
