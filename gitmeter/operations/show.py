"""`show`: one session in detail, from its sources if they still exist."""

import os
from typing import NamedTuple

from gitmeter.attribution.session_ids import select_session_id
from gitmeter.clients.detection import DetectedSources, find_sources, looks_like_source_path
from gitmeter.clients.protocol import describe_source_error
from gitmeter.clients.registry import get_client, list_clients
from gitmeter.core.errors import GitmeterError
from gitmeter.core.escaping import escape_control_characters
from gitmeter.git.repository import discover_repository
from gitmeter.ingest.planner import list_client_sources
from gitmeter.ingest.progress import IngestResult, ProgressCallback, ProgressListener
from gitmeter.ingest.scan import scan_sources
from gitmeter.ledger.connection import open_ledger, open_memory_ledger
from gitmeter.ledger.segments import find_latest_session_id, list_session_ids
from gitmeter.model.records import group_records
from gitmeter.model.sessions import SessionDetail
from gitmeter.model.sources import Source
from gitmeter.operations.filters import FilterOptions
from gitmeter.operations.queries import prepare_query
from gitmeter.operations.settings import create_calendar, load_settings
from gitmeter.reports.agent_tree import (
    SessionReport,
    build_ledger_session_report,
    build_session_report,
)
from gitmeter.reports.query import AxisFilter, Query, load_usage_records
from gitmeter.reports.scope import list_clones_in_scope


class ShowResult(NamedTuple):
    sessions: list[SessionReport]
    settings: dict[str, str]
    ingest_result: IngestResult


def show_latest_session(listener: ProgressListener) -> ShowResult:
    """Ingest, then show the session with the latest call in this repository, or else in any."""
    context = prepare_query(FilterOptions(), discover_repository(), listener)
    clones = list_clones_in_scope(context.ledger, context.query.repository_id)
    session_id = find_latest_session_id(context.ledger, [clone.clone_id for clone in clones])
    if session_id is None:
        raise GitmeterError(
            "No session has been measured here. `git meter scan --by session` lists the sessions "
            "in your clients' logs, and `git meter show SESSION` shows one."
        )
    return _show_session(session_id, context.settings, listener)


def show_target(target: str, listener: ProgressListener) -> ShowResult:
    """Show the sessions in the file or directory `target`, or the session whose id it starts."""
    settings = load_settings()
    if not looks_like_source_path(target):
        return _show_session(target, settings, listener)
    query = Query(create_calendar(settings))
    return _show_sources(find_sources([target]), query, settings, listener.on_progress)


def _show_session(target: str, settings: dict[str, str], listener: ProgressListener) -> ShowResult:
    query = Query(create_calendar(settings))
    ledger = open_ledger()
    sources = list_client_sources(ledger).sources
    sources_by_session: dict[str, list[Source]] = {}
    unreadable_sources = []
    for client in list_clients():
        if client_sources := [source for source in sources if source.client == client.name]:
            try:
                sources_by_session |= client.find_sessions(client_sources, target)
            except Exception as error:
                unreadable_sources.append(describe_source_error(client_sources[0].path, error))
    stored_session_ids = list_session_ids(ledger, escape_control_characters(target))
    session_id = select_session_id(target, {*sources_by_session, *stored_session_ids})
    if session_id is None:
        raise GitmeterError(
            f'No file or session matches "{target}". `git meter log` lists the sessions.'
        )
    if session_id in sources_by_session:
        detected = DetectedSources(sources_by_session[session_id], [], unreadable_sources)
        result = _show_sources(detected, query, settings, listener.on_progress)
        matching = [report for report in result.sessions if report.detail.session_id == session_id]
        if result.sessions:
            return result._replace(sessions=matching or result.sessions)
    query = query._replace(filters=(AxisFilter("session", (session_id,)),))
    records = load_usage_records(ledger, query, include_tools=True)
    ingest_result = IngestResult(unreadable_sources=tuple(unreadable_sources))
    return ShowResult([build_ledger_session_report(session_id, records)], settings, ingest_result)


def _show_sources(
    detected: DetectedSources, query: Query, settings: dict[str, str], on_progress: ProgressCallback
) -> ShowResult:
    ledger = open_memory_ledger()
    sources = _add_related_sources(detected.sources)
    scan = scan_sources(ledger, detected._replace(sources=sources), on_progress)
    unreadable_sources = list(scan.ingest_result.unreadable_sources)
    unreadable_paths = {source.path for source in unreadable_sources}
    details = {detail.session_id: detail for detail in scan.request_log_details}
    for client in list_clients():
        client_sources = [
            source
            for source in sources
            if source.client == client.name and source.path not in unreadable_paths
        ]
        if not client_sources:
            continue
        try:
            details |= {d.session_id: d for d in client.read_session_details(client_sources)}
        except Exception as error:
            unreadable_sources.append(describe_source_error(client_sources[0].path, error))
    records = group_records(load_usage_records(ledger, query, include_tools=True), ["session"])
    sessions = [
        build_session_report(
            ledger,
            details.get(session_id) or SessionDetail(session_id),
            records.get((session_id,), []),
        )
        for session_id in dict.fromkeys([*details, *(session_id for (session_id,) in records)])
    ]
    result = scan.ingest_result._replace(unreadable_sources=tuple(unreadable_sources))
    return ShowResult(sessions, settings, result)


def _add_related_sources(sources: list[Source]) -> list[Source]:
    """Return `sources` with the other sources of their sessions, each once, main sources first."""
    sources_by_path: dict[str, Source] = {}
    for source in sorted(sources, key=lambda source: source.is_secondary):
        if os.path.realpath(source.path) in sources_by_path:
            continue
        try:
            related_sources = get_client(source.client).list_session_sources(source)
        except Exception:  # the scan reports it
            related_sources = [source]
        for related_source in related_sources:
            sources_by_path.setdefault(os.path.realpath(related_source.path), related_source)
    return list(sources_by_path.values())
