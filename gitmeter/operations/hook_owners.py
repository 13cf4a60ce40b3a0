"""The data directories that have hooks in one clone, such as a host's and a container's.

Each owner has a slot, whose number is in its commands. If there are several, every hook
imports this module to learn whether it is the one to answer, so its imports are light.
"""

import os
from typing import NamedTuple

from gitmeter.clients.hook_json import read_json_object
from gitmeter.clients.hook_markers import OWNERS_FILENAME
from gitmeter.core.paths import get_data_directory
from gitmeter.operations.hook_command import get_launcher_arguments

_KEY_ID_BYTES = 8
_FIELD_TYPES = {
    "slot": int,
    "key_id": str,
    "host_name": str,
    "data_directory": str,
    "interpreter": str,
    "launcher": str,
    "has_hooks": bool,
    "has_status_line": bool,
}


class HookOwner(NamedTuple):
    slot: int
    key_id: str  # "" if the key was unreadable
    host_name: str
    data_directory: str
    interpreter: str  # this and `launcher` have forward slashes
    launcher: str
    has_hooks: bool
    has_status_line: bool


class HookOwners(NamedTuple):
    own: HookOwner | None
    others: list[HookOwner]

    def get_other_slots(self) -> set[int]:
        """Return the slots whose entries this owner must not change."""
        return {owner.slot for owner in self.others if not self.own or owner.slot != self.own.slot}

    def list_all(self) -> list[HookOwner]:
        owners = [self.own, *self.others] if self.own else self.others
        return sorted(owners, key=lambda owner: owner.slot)


def create_current_owner() -> HookOwner:
    """Return this installation and data directory as an owner with hooks and no status line."""
    from gitmeter.consent.signing_key import derive_key, load_private_key

    private_key = load_private_key()
    key_id = derive_key(private_key, "hook owner")[:_KEY_ID_BYTES].hex() if private_key else ""
    interpreter, _, launcher = (path.replace(os.sep, "/") for path in get_launcher_arguments())
    return HookOwner(
        slot=0,
        key_id=key_id,
        host_name=get_host_name(),
        data_directory=get_data_directory(),
        interpreter=interpreter,
        launcher=launcher,
        has_hooks=True,
        has_status_line=False,
    )


def get_host_name() -> str:
    return os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME", "")


def has_same_paths(first: HookOwner, second: HookOwner) -> bool:
    return (first.data_directory, first.launcher) == (second.data_directory, second.launcher)


def load_owners(common_directory: str) -> HookOwners:
    return _partition_owners(_read_owners(common_directory))


def _read_owners(common_directory: str) -> list[HookOwner]:
    records = read_json_object(os.path.join(common_directory, OWNERS_FILENAME)).get("owners")
    return [
        HookOwner(**{name: record[name] for name in _FIELD_TYPES})
        for record in (records if isinstance(records, list) else [])
        if isinstance(record, dict)
        and all(type(record.get(name)) is field_type for name, field_type in _FIELD_TYPES.items())
    ]


def _partition_owners(owners: list[HookOwner]) -> HookOwners:
    """Find the owner with this key or, since a key can be lost, with the same host and paths."""
    current = create_current_owner()
    candidates = [owner for owner in owners if current.key_id and owner.key_id == current.key_id]
    candidates += [
        owner
        for owner in owners
        if owner.host_name == current.host_name and has_same_paths(owner, current)
    ]
    own = next(iter(candidates), None)
    return HookOwners(own, [owner for owner in owners if owner is not own])


def save_owners(common_directory: str, owners: HookOwners) -> None:
    import json

    from gitmeter.core.filesystem import remove_file
    from gitmeter.operations.hook_files import write_file_if_changed

    path = os.path.join(common_directory, OWNERS_FILENAME)
    if records := [owner._asdict() for owner in owners.list_all()]:
        write_file_if_changed(path, json.dumps({"owners": records}, indent=2).encode() + b"\n")
    else:
        remove_file(path)


def is_answering_slot(slot: int, common_directory: str) -> bool:
    """Return True unless another owner's hook answers the clone's events on this machine.

    That is the hook of the current data directory, or else the first that is installed here.
    """
    owners = _partition_owners(
        [owner for owner in _read_owners(common_directory) if owner.has_hooks]
    )
    candidates = [owners.own] if owners.own else [*filter(is_installed, owners.others)]
    return next((owner.slot for owner in [*candidates, *owners.others]), slot) == slot


def is_installed(owner: HookOwner) -> bool:
    return all(map(os.path.isfile, (owner.interpreter, owner.launcher)))
