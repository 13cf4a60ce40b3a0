"""Inference of the agents in a request log, from headers, system prompts and first messages."""

import re
from collections.abc import Collection
from typing import NamedTuple

from gitmeter.clients.anthropic_api.tool_uses import extract_text
from gitmeter.clients.request_log.exchanges import Exchange
from gitmeter.core.hashing import compute_digest
from gitmeter.model.sessions import MAIN_AGENT_ID, AgentDetail, SessionDetail

# The parts of a system prompt that differ between agents of one type.
_VARIABLE_PROMPT_PATTERN = re.compile(
    r"^x-anthropic-billing-header:.*|<env>(?s:.{0,4000}?)</env>|^gitStatus:(?s:.*)"
    r"|^[ -]*(?:(?:Primary w|W)orking directory|Current branch|Today's date).*",
    re.MULTILINE,
)


class AgentKey(NamedTuple):
    """What the requests of one agent have in common."""

    header_id: str | None
    prompt: str | None  # set only if there is no `header_id`
    system_prompt_digest: str


def build_agent_key(exchange: Exchange, prompt: str) -> AgentKey | None:
    """Return None for a request without tools, which belongs to no agent."""
    if not exchange.request_body.tools:
        return None
    system_prompt = _VARIABLE_PROMPT_PATTERN.sub("", extract_text(exchange.request_body.system))
    system_prompt_digest = _compute_short_digest(system_prompt.strip())
    if exchange.agent_id:
        return AgentKey(exchange.agent_id, None, system_prompt_digest)
    return AgentKey(None, prompt, system_prompt_digest)


def assign_agent_ids(
    keys: Collection[AgentKey], spawn_prompts: Collection[str | None]
) -> dict[AgentKey, str]:
    """Return the agent id for each of `keys`, which are in order of first appearance.

    If the log has agent headers, a request without one is the main agent's. Otherwise the main
    agent is the first whose prompt is not in `spawn_prompts`, and it remains so when either its
    prompt or its system prompt changes.
    """
    if any(key.header_id for key in keys):
        return {key: key.header_id or MAIN_AGENT_ID for key in keys}
    agent_ids = {}
    main_key = None
    for key in keys:
        is_main = False
        if not (key.prompt and key.prompt in spawn_prompts):
            main_key = main_key or key
            has_main_system_prompt = key.system_prompt_digest == main_key.system_prompt_digest
            is_main = has_main_system_prompt or key.prompt == main_key.prompt
        agent_ids[key] = MAIN_AGENT_ID if is_main else _derive_agent_id(key)
    return agent_ids


def assign_agent_types(detail: SessionDetail, agent_ids: dict[AgentKey, str]) -> None:
    """Give each untyped sub-agent the type of another one with the same system prompt."""
    agents_by_digest: dict[str, list[AgentDetail]] = {}
    for key, agent_id in agent_ids.items():
        if agent_id != MAIN_AGENT_ID:
            agent = detail.agents[agent_id]
            agents_by_digest.setdefault(key.system_prompt_digest, []).append(agent)
    for digest, agents in agents_by_digest.items():
        agent_type = next((agent.type for agent in agents if agent.type), f"type-{digest}")
        for agent in agents:
            agent.type = agent.type or agent_type


def _derive_agent_id(key: AgentKey) -> str:
    return "agent-" + _compute_short_digest(f"\0{key.prompt}{key.system_prompt_digest}")


def _compute_short_digest(text: str) -> str:
    return f"{compute_digest(text) & 0xFFFFFFFF:08x}"
