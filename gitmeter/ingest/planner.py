"""Deciding what an ingest has to do. This runs before every report, so it imports little."""

import os
import sys
from typing import NamedTuple

from gitmeter.clients import registry
from gitmeter.clients.protocol import UnreadableSource, describe_source_error
from gitmeter.consent.signing_key import load_private_key
from gitmeter.core.timestamps import DAY_MS
from gitmeter.ledger import checkpoints, hook_state
from gitmeter.ledger.clones import get_first_consent_ms, list_clones
from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.cumulative_usages import list_unreconciled_sessions
from gitmeter.ledger.price_cache import get_attempted_rates_version
from gitmeter.ledger.segments import list_unpriced_clone_ids
from gitmeter.model.sources import Source
from gitmeter.pricing.resolver import RateResolver
from gitmeter.workspace import sync_clone

NANOSECONDS_PER_MS = 1_000_000


class RepriceScope(NamedTuple):
    repository_id: str | None  # None for all repositories
    start_ms: int


class SourceListing(NamedTuple):
    sources: list[Source]
    errors: list[UnreadableSource]


class IngestPlan(NamedTuple):
    private_key: bytes
    resolver: RateResolver
    changed_sources: list[Source]
    listing_errors: list[UnreadableSource]
    orphaned_checkpoints: set[int]
    unreadable_location_ids: set[str]  # of the clones whose config cannot be read
    retry_clone_ids: list[str]  # of the clones whose unpriced calls may have a price now
    reprice_scope: RepriceScope | None
    is_partial: bool  # it covers one session's sources, and not all


def get_parser_versions() -> dict[str, int]:
    return {client.name: client.parser_version for client in registry.list_clients()}


def list_known_directories(ledger: Ledger) -> list[registry.ClientDirectory]:
    """Return the client directories that are current, and those that the ledger remembers."""
    directories = {
        registry.ClientDirectory(client_name, os.path.realpath(path))
        for client_name, path in (
            *registry.list_client_directories(),
            *hook_state.list_client_directories(ledger),
        )
        if client_name in registry.CLIENT_NAMES
    }
    return sorted(directories)


def list_client_sources(ledger: Ledger) -> SourceListing:
    listing = SourceListing([], [])
    for client_name, directory in list_known_directories(ledger):
        try:
            listing.sources.extend(registry.get_client(client_name).list_sources(directory))
        except Exception as error:
            listing.errors.append(describe_source_error(directory, error))
    return listing


def list_active_sources(client_name: str, source_path: str) -> list[Source] | None:
    """Return the sources of the session that writes `source_path`, if the client can tell."""
    if client_name not in registry.CLIENT_NAMES or not os.path.isfile(source_path):
        return None
    return registry.get_client(client_name).list_active_sources(os.path.realpath(source_path))


def select_recent_sources(sources: list[Source], first_consent_ms: int) -> list[Source]:
    """Drop the sources that were last modified too early to hold a consented call."""
    if sys.platform == "win32":  # where the time of a file does not advance while it is open
        return sources
    min_modified_ns = (first_consent_ms - DAY_MS) * NANOSECONDS_PER_MS
    return [source for source in sources if source.modified_ns >= min_modified_ns]


def plan_ingest(
    ledger: Ledger, reprice_scope: RepriceScope | None, session_sources: list[Source] | None = None
) -> IngestPlan | None:
    """Return the work to do, or None if there is none, no consent, or no readable key.

    With `session_sources`, only those are read, and no directory is listed.

    Consent is read after the sources are listed, and no source is read past its listed state. So
    an `on` or `off` during a long ingest cannot be missed for any call that the ingest reads.
    """
    private_key, first_consent_ms = load_private_key(), get_first_consent_ms(ledger)
    if private_key is None or first_consent_ms is None:
        return None
    is_partial = session_sources is not None
    listing = (
        SourceListing(session_sources or [], []) if is_partial else list_client_sources(ledger)
    )
    sources = select_recent_sources(listing.sources, first_consent_ms)
    unreadable_location_ids = {
        clone.location_id
        for clone in list_clones(ledger)
        if not sync_clone(ledger, private_key, clone)
    }
    changed_sources = checkpoints.find_changed_sources(ledger, sources, get_parser_versions())
    resolver = RateResolver(ledger)
    retry_clone_ids = [
        clone_id
        for clone_id in list_unpriced_clone_ids(ledger)
        if get_attempted_rates_version(ledger, clone_id) != resolver.get_rates_version(clone_id)
    ]
    has_work = changed_sources or listing.errors or retry_clone_ids or reprice_scope
    if not (has_work or list_unreconciled_sessions(ledger, 1)):
        return None
    return IngestPlan(
        private_key,
        resolver,
        changed_sources,
        listing.errors,
        set() if is_partial else checkpoints.find_orphaned_checkpoints(ledger, sources),
        unreadable_location_ids,
        retry_clone_ids,
        reprice_scope,
        is_partial,
    )
