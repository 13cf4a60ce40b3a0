"""The tombstones that `forget` leaves for the next statement."""

from pathlib import Path

import msgspec
from msgspec import Struct

from gitmeter.ledger import statement_state
from gitmeter.ledger.connection import Ledger
from gitmeter.statements import clone_files
from gitmeter.statements.repositories import LocalRepository
from gitmeter.statements.schema import Tombstone

_RETRACTION_FILENAME = "forgotten.json"


class Retraction(Struct):
    """What a forgotten clone keeps until its next `sync`, since the ledger may be gone by then."""

    tombstones: list[Tombstone] = []
    statement_keys: list[bytes] = []  # of the refs to rewrite, if the user's key was erased


def _get_retraction_path(git_directory: str) -> Path:
    return clone_files.get_clone_file_path(git_directory, _RETRACTION_FILENAME)


def load_retraction(git_directory: str) -> Retraction:
    return (
        clone_files.read_clone_file(_get_retraction_path(git_directory), Retraction) or Retraction()
    )


def add_retraction(git_directory: str, retraction: Retraction) -> None:
    stored = load_retraction(git_directory)
    stored.tombstones += [t for t in retraction.tombstones if t not in stored.tombstones]
    stored.statement_keys = sorted({*stored.statement_keys, *retraction.statement_keys})
    clone_files.write_clone_file(_get_retraction_path(git_directory), stored)


def delete_retraction(git_directory: str) -> None:
    clone_files.delete_clone_file(_get_retraction_path(git_directory))


def store_tombstone(ledger: Ledger, repository: LocalRepository, tombstone: Tombstone) -> None:
    for repository_hash in repository.origin_hashes:
        statement_state.add_tombstone(ledger, repository_hash, msgspec.json.encode(tombstone))


def list_tombstones(ledger: Ledger, repository: LocalRepository) -> list[Tombstone]:
    """Return the tombstones of `repository` in the ledger and in its clone."""
    hashes = repository.origin_hashes | repository.former_hashes
    tombstones = [
        msgspec.json.decode(encoded_tombstone, type=Tombstone)
        for encoded_tombstone in statement_state.list_tombstones(ledger, sorted(hashes))
    ]
    if repository.git_directory:
        tombstones += load_retraction(repository.git_directory).tombstones
    return list({tombstone.clone: tombstone for tombstone in tombstones}.values())
