"""Finding the sources that an ingest would fail to read, without storing anything."""

from gitmeter.clients.protocol import UnreadableSource, describe_source_error
from gitmeter.clients.registry import get_client
from gitmeter.ingest.planner import get_parser_versions, list_client_sources, select_recent_sources
from gitmeter.ledger.checkpoints import find_changed_sources
from gitmeter.ledger.clones import get_first_consent_ms
from gitmeter.ledger.connection import Ledger

MAX_PROBED_SOURCES = 100
PROBE_BYTES = 64 * 1024


def find_unreadable_sources(ledger: Ledger) -> list[UnreadableSource]:
    """Read the start of the newest unread sources. One that has failed is among the unread."""
    if (first_consent_ms := get_first_consent_ms(ledger)) is None:
        return []
    sources, errors = list_client_sources(ledger)
    sources = select_recent_sources(sources, first_consent_ms)
    unread_sources = find_changed_sources(ledger, sources, get_parser_versions())
    unread_sources.sort(key=lambda source: source.modified_ns, reverse=True)
    for source in unread_sources[:MAX_PROBED_SOURCES]:
        try:
            get_client(source.client).read_source(source, None, PROBE_BYTES)
        except Exception as error:
            errors.append(describe_source_error(source.path, error))
    return errors
