"""The clones whose consent ended because the key that signed it was lost."""

from gitmeter.consent.signed_intervals import get_interval_key, parse_interval, verify_interval
from gitmeter.core.errors import GitmeterError
from gitmeter.git.config import read_config
from gitmeter.git.identity import read_identity
from gitmeter.git.repository import get_clone_directory
from gitmeter.ledger import clones
from gitmeter.ledger.clones import Clone
from gitmeter.ledger.connection import Ledger


def list_clones_needing_consent(ledger: Ledger, private_key: bytes) -> list[str]:
    """Return the directory of each clone whose latest interval is open under another key."""
    return [
        get_clone_directory(clone.path)
        for clone in clones.list_clones(ledger)
        if _has_lost_consent(ledger, private_key, clone)
    ]


def _has_lost_consent(ledger: Ledger, private_key: bytes, clone: Clone) -> bool:
    try:
        identity = read_identity(clone.path)
        if identity is None or identity.location_id != clone.location_id:
            return False
        values = read_config(clone.path).get(get_interval_key(clone.location_id), [])
    except OSError, GitmeterError:
        return False
    if any(verify_interval(private_key, clone.location_id, value) for value in values):
        return False
    # An interval that the ledger lacks belongs to another GITMETER_HOME.
    stored = clones.list_location_intervals(ledger, clone.location_id)
    start_times_ms = {interval.start_ms for interval in stored}
    intervals = filter(None, map(parse_interval, values))
    return any(interval.is_open and interval.start_ms in start_times_ms for interval in intervals)
