"""`show`: a session's agents as a tree, each with its usage."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from gitmeter.ledger.connection import Ledger
from gitmeter.ledger.segments import get_segment
from gitmeter.model.agents import AgentKind
from gitmeter.model.records import UsageRecord, sum_records
from gitmeter.model.segments import build_segment, compute_segment_totals
from gitmeter.model.sessions import MAIN_AGENT_ID, AgentDetail, SessionDetail
from gitmeter.model.usage import UsageTotals
from gitmeter.reports.query import load_record_calls
from gitmeter.reports.tools import ToolStatistics, compute_tool_statistics


class AgentUsage(NamedTuple):
    agent: AgentDetail
    depth: int
    models: list[str]
    totals: UsageTotals
    tools: ToolStatistics


class SessionReport(NamedTuple):
    detail: SessionDetail
    agents: list[AgentUsage]  # in depth-first order
    totals: UsageTotals
    tools: ToolStatistics
    side_totals: UsageTotals  # of calls that belong to no agent in the tree
    has_transcript: bool  # False if the sources are gone, and only the ledger was read
    records: list[UsageRecord]


def build_session_report(
    ledger: Ledger, detail: SessionDetail, records: list[UsageRecord]
) -> SessionReport:
    """Combine a session's `detail` with its `records`, which were loaded from `ledger`."""
    if detail.agent_ids_by_message:
        records = [
            call_record
            for record in records
            for call_record in _split_record_by_call(ledger, record, detail.agent_ids_by_message)
        ]
    return _build_tree(detail, records, has_transcript=True)


def build_ledger_session_report(session_id: str, records: list[UsageRecord]) -> SessionReport:
    """Report on a session whose sources are gone. Sub-agents without an id are grouped by type."""
    detail = SessionDetail(session_id)
    labeled_records = []
    for record in records:
        agent_id = record.agent_id
        if record.agent == AgentKind.SUBAGENT:
            agent_id = agent_id or record.agent_type or record.agent
        if agent_id:
            agent = detail.ensure_agent(agent_id)
            agent.type = agent.type or record.agent_type
        labeled_records.append(replace(record, agent_id=agent_id))
    return _build_tree(detail, labeled_records, has_transcript=False)


def _split_record_by_call(
    ledger: Ledger, record: UsageRecord, agent_ids_by_message: dict[str, str]
) -> list[UsageRecord]:
    stored_segment = get_segment(ledger, record.segment_id)
    is_itemized = stored_segment.context.agent.is_itemized
    call_records = []
    for call in load_record_calls(ledger, record):
        message_id = re.split("[:/]", call.message_id)[0]
        segment = build_segment([call])
        call_records.append(
            replace(
                record,
                agent_id=agent_ids_by_message.get(message_id, record.agent_id),
                totals=compute_segment_totals(segment, stored_segment.rate, is_itemized),
                tools=segment.tools,
            )
        )
    return call_records


def _build_tree(
    detail: SessionDetail, records: list[UsageRecord], has_transcript: bool
) -> SessionReport:
    records_by_agent: dict[str, list[UsageRecord]] = {}
    for record in records:
        records_by_agent.setdefault(record.agent_id or MAIN_AGENT_ID, []).append(record)
    children: dict[str | None, list[AgentDetail]] = {}
    for agent in detail.agents.values():
        if agent.id != MAIN_AGENT_ID and agent.parent_id not in detail.agents:
            agent.parent_id = MAIN_AGENT_ID
        children.setdefault(agent.parent_id, []).append(agent)
    usages: dict[str, AgentUsage] = {}
    # The main agent is popped first. The others are on the stack in case parents form a cycle.
    stack = [(agent, int(agent.id != MAIN_AGENT_ID)) for agent in reversed(detail.agents.values())]
    while stack:
        agent, depth = stack.pop()
        if agent.id in usages:
            continue
        agent_records = records_by_agent.pop(agent.id, [])
        if agent.id != MAIN_AGENT_ID:
            agent.type = agent.type or next((r.agent_type for r in agent_records), None)
        usages[agent.id] = AgentUsage(
            agent,
            depth,
            list(dict.fromkeys(record.model for record in agent_records if record.model)),
            sum_records(agent_records),
            compute_tool_statistics(agent_records),
        )
        stack += [(child, depth + 1) for child in reversed(children.get(agent.id, []))]
    return SessionReport(
        detail,
        list(usages.values()),
        sum_records(records),
        compute_tool_statistics(records),
        sum_records(record for group in records_by_agent.values() for record in group),
        has_transcript,
        records,
    )
