"""What `forget` will erase. Planning changes nothing."""

import os
import sqlite3
from typing import NamedTuple

from gitmeter.consent.signing_key import load_private_key
from gitmeter.consent.snapshots import find_previous_locations
from gitmeter.core.errors import GitmeterError
from gitmeter.git.config import ConfigValues, read_config
from gitmeter.git.identity import read_identity
from gitmeter.git.repository import (
    Repository,
    discover_repository,
    find_superproject,
    get_clone_directory,
    require_repository,
)
from gitmeter.ledger.clones import Clone, find_clone, find_clones_at, list_clones
from gitmeter.ledger.connection import (
    Ledger,
    open_ledger,
    open_memory_ledger,
)
from gitmeter.ledger.declarations import list_bindings
from gitmeter.ledger.invoices import list_clone_invoice_numbers
from gitmeter.ledger.segments import count_calls
from gitmeter.operations.own_config import has_own_intervals
from gitmeter.statements.clone_keys import find_unlisted_state


class ErasureTarget(NamedTuple):
    path: str
    repository: Repository | None  # None if the clone has been deleted
    locations: list[Clone]  # empty for a copy, which has only git keys and hooks
    call_count: int
    declaration_count: int


class ErasurePlan(NamedTuple):
    ledger: Ledger
    targets: list[ErasureTarget]
    remaining_paths: list[str]  # of the clones that stay in the ledger
    erases_ledger: bool  # the ledger file and the key are deleted too
    invoice_numbers: list[str]


def plan_erasure(path: str | None, erase_all: bool) -> ErasurePlan:
    """Plan the erasure of all clones, or of the one at `path`, by default the current one."""
    if erase_all:
        ledger, targets = _find_all_targets()
    else:
        ledger = open_ledger()
        targets = _find_targets_at(ledger, path)
    clone_ids = {location.clone_id for target in targets for location in target.locations}
    remaining_paths = [
        get_clone_directory(locations[-1].path)
        for clone_id, locations in _group_locations(ledger).items()
        if clone_id not in clone_ids
    ]
    is_last_clone = bool(clone_ids) and not remaining_paths
    return ErasurePlan(
        ledger,
        targets,
        remaining_paths,
        erase_all or is_last_clone,
        list_clone_invoice_numbers(ledger, clone_ids),
    )


def _find_all_targets() -> tuple[Ledger, list[ErasureTarget]]:
    try:
        ledger = open_ledger()
        targets = [_build_target(ledger, group) for group in _group_locations(ledger).values()]
    except GitmeterError, sqlite3.DatabaseError:  # an unreadable ledger can still be deleted
        ledger, targets = open_memory_ledger(), []
    if repository := discover_repository():
        directories = {
            target.repository.common_directory for target in targets if target.repository
        }
        directory = repository.common_directory
        if directory not in directories and _has_unlisted_data(ledger, repository):
            targets.append(_build_target(ledger, [], repository))
    return ledger, targets


def _find_targets_at(ledger: Ledger, path: str | None) -> list[ErasureTarget]:
    """Return the clone at `path`. A submodule that has never been measured is its superproject."""
    repository, former_clones = _resolve_path(ledger, path)
    while not (targets := _find_clone_targets(ledger, repository, former_clones)):
        repository = find_superproject(repository) if repository else None
        if repository is None:
            raise GitmeterError(
                f"Nothing is stored for {path or 'this clone'}. "
                "Run `git meter forget --all` to preview the stored clones."
            )
    return targets


def _find_clone_targets(
    ledger: Ledger, repository: Repository | None, former_clones: list[Clone]
) -> list[ErasureTarget]:
    """Return the clone of `repository`, or else the deleted clones that were at its path."""
    locations_by_clone = _group_locations(ledger)
    targets = []
    if repository:
        config_values = read_config(repository.common_directory)
        if clone_ids := _find_own_clone_ids(ledger, repository, config_values):
            locations = [clone for clone_id in clone_ids for clone in locations_by_clone[clone_id]]
            return [_build_target(ledger, locations, repository)]
        former_clones = former_clones + find_clones_at(ledger, repository.common_directory)
        if _has_unlisted_data(ledger, repository):
            targets.append(_build_target(ledger, [], repository))
    for clone_id in dict.fromkeys(clone.clone_id for clone in former_clones):
        targets.append(_build_target(ledger, locations_by_clone[clone_id]))
    return targets


def _has_unlisted_data(ledger: Ledger, repository: Repository) -> bool:
    """Whether a clone that the ledger does not know has this user's intervals or clone key."""
    return has_own_intervals(ledger, read_config(repository.common_directory)) or bool(
        find_unlisted_state(repository, load_private_key())
    )


def _resolve_path(ledger: Ledger, path: str | None) -> tuple[Repository | None, list[Clone]]:
    """Return the repository that `path` names, and the clones that are recorded at `path`."""
    if path is None:
        return require_repository(), []
    real_path = os.path.realpath(path)
    recorded_clones = find_clones_at(ledger, real_path)
    recorded_clones += find_clones_at(ledger, os.path.join(real_path, ".git"))
    repository = discover_repository(real_path) if os.path.isdir(real_path) else None
    is_root = repository and real_path in (repository.worktree_root, repository.common_directory)
    if recorded_clones and not is_root:  # `path` names a deleted clone, not the one around it
        return None, recorded_clones
    return repository, recorded_clones


def _find_own_clone_ids(
    ledger: Ledger, repository: Repository, config_values: ConfigValues
) -> list[str]:
    identity = read_identity(repository.common_directory)
    if identity is None:
        return []
    locations = find_previous_locations(ledger, identity, config_values)
    if clone := find_clone(ledger, identity.location_id):
        locations.append(clone)
    return sorted({location.clone_id for location in locations})


def _group_locations(ledger: Ledger) -> dict[str, list[Clone]]:
    """Return the locations of each clone, oldest first, by clone id."""
    locations_by_clone: dict[str, list[Clone]] = {}
    for location in list_clones(ledger):
        locations_by_clone.setdefault(location.clone_id, []).append(location)
    return locations_by_clone


def _build_target(
    ledger: Ledger, locations: list[Clone], repository: Repository | None = None
) -> ErasureTarget:
    repository = repository or _find_existing_repository(locations)
    clone_ids = sorted({location.clone_id for location in locations})
    declaration_ids = {
        binding.declaration_id for binding in list_bindings(ledger) if binding.clone_id in clone_ids
    }
    return ErasureTarget(
        path=get_clone_directory(repository.common_directory if repository else locations[-1].path),
        repository=repository,
        locations=locations,
        call_count=count_calls(ledger, clone_ids) if clone_ids else 0,
        declaration_count=len(declaration_ids),
    )


def _find_existing_repository(locations: list[Clone]) -> Repository | None:
    for location in locations:
        identity = read_identity(location.path)
        if identity and identity.location_id == location.location_id:
            return Repository(location.path, location.path, None)
    return None
