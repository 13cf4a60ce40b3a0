"""The values in a clone's config that this GITMETER_HOME wrote. Another may measure it too."""

import re

from gitmeter.attribution.branch_keys import (
    STAMP_VARIABLE,
    TASK_VARIABLE,
    build_branch_key_deletions,
    read_owner_id,
)
from gitmeter.consent.signed_intervals import is_own_value, select_interval_keys
from gitmeter.consent.signing_key import load_private_key
from gitmeter.git.config import ConfigValues
from gitmeter.ledger.clones import list_location_intervals
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.declarations import find_declaration_id


def compute_config_erasure(ledger: Ledger, config_values: ConfigValues) -> ConfigValues:
    """Return the changes that delete this home's consent intervals and branch keys."""
    remaining = _list_foreign_intervals(ledger, config_values)
    if any(remaining.values()):
        remaining |= _remove_own_stamps(ledger, config_values)
    else:  # no other home has consent here, so every branch key is obsolete
        remaining |= {key: [] for key in build_branch_key_deletions(config_values)}
    return {key: new for key, new in remaining.items() if new != config_values.get(key, [])}


def _remove_own_stamps(ledger: Ledger, config_values: ConfigValues) -> ConfigValues:
    """Return the keys of each branch that has a stamp of this home, as they are without it."""
    foreign_keys = {}
    for key, values in config_values.items():
        section, _, variable = key.rpartition(".")
        if variable == STAMP_VARIABLE and any(_is_own_stamp(ledger, value) for value in values):
            foreign_keys[key] = [value for value in values if not _is_own_stamp(ledger, value)]
            foreign_keys[f"{section}.{TASK_VARIABLE}"] = [""]  # stamps are void without it
    return build_branch_key_deletions(foreign_keys)


def has_own_intervals(ledger: Ledger, config_values: ConfigValues) -> bool:
    foreign_values = _list_foreign_intervals(ledger, config_values)
    return any(values != config_values[key] for key, values in foreign_values.items())


def _list_foreign_intervals(ledger: Ledger, config_values: ConfigValues) -> ConfigValues:
    private_key = load_private_key()
    foreign_values = {}
    for key in select_interval_keys(config_values):
        location_id = key.split(".")[1]
        snapshot = list_location_intervals(ledger, location_id)
        foreign_values[key] = [
            value
            for value in config_values[key]
            if not is_own_value(private_key, location_id, snapshot, value)
        ]
    return foreign_values


def _is_own_stamp(ledger: Ledger, stamp: str) -> bool:
    """A stamp begins with the clone id and the creation time that identify its declaration."""
    match = re.match(r"(\w+) (\d{1,18}) ", stamp)
    is_stored = match and find_declaration_id(ledger, match[1], int(match[2])) is not None
    return bool(is_stored) or f" {read_owner_id()}:" in stamp
