"""Writing consent intervals to a clone's config."""

from gitmeter.consent.signed_intervals import (
    get_interval_key,
    is_own_value,
    parse_interval,
    sign_interval,
)
from gitmeter.core.intervals import Interval
from gitmeter.git.config import ConfigValues, edit_config


def write_intervals(
    private_key: bytes, common_directory: str, intervals_by_location: dict[str, list[Interval]]
) -> None:
    """Replace this GITMETER_HOME's intervals of each location.

    Other values stay: a container or another user may measure this clone too.
    """

    def get_changes(config_values: ConfigValues) -> ConfigValues:
        changes = {}
        for location_id, intervals in intervals_by_location.items():
            key = get_interval_key(location_id)
            changes[key] = [
                value
                for value in config_values.get(key, [])
                if not is_own_value(private_key, location_id, intervals, value)
            ]
            changes[key] += [
                sign_interval(private_key, location_id, interval) for interval in intervals
            ]
        return changes

    edit_config(common_directory, get_changes)


def delete_open_intervals(
    common_directory: str, location_id: str, snapshot: list[Interval]
) -> None:
    """End consent without the key: an interval that is missing from the config counts as closed.

    Without a `snapshot` either, any open interval may be this user's, so all are deleted.
    """
    key = get_interval_key(location_id)

    def is_deleted(value: str) -> bool:
        interval = parse_interval(value)
        is_own = not snapshot or is_own_value(None, location_id, snapshot, value)
        return interval is not None and interval.is_open and is_own

    def get_changes(config_values: ConfigValues) -> ConfigValues:
        return {key: [value for value in config_values.get(key, []) if not is_deleted(value)]}

    edit_config(common_directory, get_changes)
