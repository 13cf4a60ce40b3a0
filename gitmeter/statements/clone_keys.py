"""A clone's key and signing state, kept in the clone and in the ledger.

The clone's copy gives a rebuilt ledger the same identity. The ledger's copy signs for a clone that
has been deleted.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from gitmeter.clients.registry import list_client_directories
from gitmeter.consent.signed_documents import encode_public_key
from gitmeter.consent.signing_key import KEY_BYTES, derive_key
from gitmeter.core.errors import CorruptLedgerError
from gitmeter.git.identity import read_identity
from gitmeter.git.repository import Repository
from gitmeter.ledger import statement_state
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.former_origins import list_former_origins
from gitmeter.statements import clone_files
from gitmeter.statements.keys import HASH_LENGTH, compute_version_1_id, derive_statement_key
from gitmeter.statements.schema import Replacement
from gitmeter.statements.signing import sign_replacement

KEY_FILE_PATTERN = "clone-*.json"


class Part(Struct):
    """The clone's calls from `start_ms` to the start of the next part."""

    start_ms: int
    duplicates: list[str] = []  # as in `Section`


class CloneState(Struct, kw_only=True):
    """Stored as JSON. Its field names must not change."""

    key: bytes
    revision: int = 0  # of the last statement
    signed_until_ms: int = 0  # no statement has had a call at or after this time
    parts: list[Part] = msgspec.field(default_factory=lambda: [Part(0)])
    timezone: str | None = None  # fixed at the first statement
    has_version_1_id: bool = False
    replaces: list[Replacement] = []
    person: str | None = None
    is_anonymous: bool = False
    is_shared: bool = False  # a ref has had its rows, so `forget` needs a tombstone
    owner_tags: list[str] = []  # see `_list_owner_tags`

    @property
    def name(self) -> str:
        """The public key, which names the clone in statements."""
        return encode_public_key(self.key)


def create_clone_state() -> CloneState:
    return CloneState(key=os.urandom(KEY_BYTES))


def load_clone_state(
    ledger: Ledger, clone: Clone, private_key: bytes | None, is_new: bool = False
) -> CloneState:
    """Return the clone's state, or its first one if it has none. Nothing is written.

    Unless `is_new`, a clone without a state is older than version 2. Its key is derived, so that it
    is the same until it is saved.
    """
    state = _load_ledger_state(ledger, clone)
    file_state = _find_file_state(clone, private_key, state)
    if file_state and (state is None or file_state.revision > state.revision):
        # This ledger was rebuilt or restored, and may lack calls that were signed. Later calls get
        # a new part, so that they add to those instead of competing with them.
        file_state.has_version_1_id |= state is None and not is_new
        state = file_state
        if state.signed_until_ms > state.parts[-1].start_ms:
            state.parts.append(Part(state.signed_until_ms))
    elif state is None and (is_new or private_key is None):
        state = create_clone_state()
    elif state is None:
        assert private_key is not None
        key = derive_key(private_key, f"clone key {clone.clone_id}")
        state = CloneState(key=key, has_version_1_id=True)
    if state.has_version_1_id and private_key:
        _add_replacements(ledger, clone, private_key, state)
    return state


def save_clone_state(ledger: Ledger, clone: Clone, private_key: bytes, state: CloneState) -> None:
    """Write the clone's copy first, so that it is never the older one."""
    state.owner_tags = sorted(
        {*state.owner_tags, *_list_owner_tags(clone.location_id, private_key)}
    )
    if is_clone_present(clone):
        with suppress(PermissionError):  # a read-only clone loses only its use after a rebuild
            clone_files.write_clone_file(_get_key_path(clone, state), state)
    statement_state.set_clone_state(ledger, clone.clone_id, msgspec.json.encode(state))


def find_unlisted_state(repository: Repository, private_key: bytes | None) -> CloneState | None:
    """Return this user's state in a clone that the ledger does not know."""
    identity = read_identity(repository.common_directory)
    return (
        _find_own_file_state(identity.path, identity.location_id, private_key) if identity else None
    )


def is_clone_present(clone: Clone) -> bool:
    with suppress(OSError):
        identity = read_identity(clone.path)
        return identity is not None and identity.location_id == clone.location_id
    return False


def _load_ledger_state(ledger: Ledger, clone: Clone) -> CloneState | None:
    encoded_state = statement_state.get_clone_state(ledger, clone.clone_id)
    try:
        return msgspec.json.decode(encoded_state, type=CloneState) if encoded_state else None
    except msgspec.DecodeError:
        raise CorruptLedgerError from None


def _get_key_path(clone: Clone, state: CloneState) -> Path:
    digest = sha256(state.key).hexdigest()[:HASH_LENGTH]
    return clone_files.get_clone_file_path(clone.path, KEY_FILE_PATTERN.replace("*", digest))


def _find_file_state(
    clone: Clone, private_key: bytes | None, ledger_state: CloneState | None
) -> CloneState | None:
    if ledger_state:
        return clone_files.read_clone_file(_get_key_path(clone, ledger_state), CloneState)
    return _find_own_file_state(clone.path, clone.location_id, private_key)


def _find_own_file_state(
    git_directory: str, location_id: str, private_key: bytes | None
) -> CloneState | None:
    tags = set(_list_owner_tags(location_id, private_key))
    paths = clone_files.list_clone_files(git_directory, KEY_FILE_PATTERN)
    states = filter(None, (clone_files.read_clone_file(path, CloneState) for path in paths))
    own_states = [state for state in states if not tags.isdisjoint(state.owner_tags)]
    return max(own_states, key=lambda state: state.signed_until_ms, default=None)


def _list_owner_tags(location_id: str, private_key: bytes | None) -> list[str]:
    """Return digests of which one must match for a new ledger to adopt a state file.

    The owner has the same user key or reads the same client directories, at the same location. A
    copy of the clone, a container and another user have other calls, and so get another key.
    """
    directories = sorted(os.fsencode(directory.path) for directory in list_client_directories())
    secrets = filter(None, [b"\0".join(directories), private_key])
    purpose = f"clone owner {location_id}"
    return [derive_key(secret, purpose).hex()[:HASH_LENGTH] for secret in secrets]


def _add_replacements(ledger: Ledger, clone: Clone, private_key: bytes, state: CloneState) -> None:
    """Add the permission of each key that may have signed the clone's version 1 id."""
    origins = [o.origin_id for o in list_former_origins(ledger) if o.clone_id == clone.clone_id]
    version_1_id = compute_version_1_id(private_key, clone.clone_id)
    for origin_id in dict.fromkeys([*origins, clone.origin_id]):
        statement_key = derive_statement_key(private_key, origin_id)
        replacement = sign_replacement(statement_key, version_1_id, state.name)
        if replacement not in state.replaces:
            state.replaces.append(replacement)
