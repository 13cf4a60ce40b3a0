"""A session's agents, drawn as a tree."""

from gitmeter.core.escaping import escape_control_characters
from gitmeter.model.sessions import MAIN_AGENT_ID, AgentDetail
from gitmeter.output.formatting import format_usage
from gitmeter.output.text_layout import TerminalStyle, TextAttribute, truncate_text, wrap_text
from gitmeter.output.tools import format_tool_uses
from gitmeter.reports.agent_tree import AgentUsage

MAX_INDENT_DEPTH = 24


def render_agent_tree(
    agents: list[AgentUsage], costs: list[str], style: TerminalStyle
) -> list[str]:
    """Return the escaped lines of `agents`, in depth-first order, with their formatted `costs`."""
    # An agent's connectors depend on the agents after it, so the tree is drawn from the bottom.
    blocks = []
    open_depths: set[int] = set()  # where a vertical line continues to a later sibling
    for usage, cost in zip(reversed(agents), reversed(costs), strict=True):
        depth = min(usage.depth, MAX_INDENT_DEPTH)
        guides = ["│  " if level in open_depths else "   " for level in range(1, depth + 2)]
        name_prefix = ""
        if depth:
            connector = "├─ " if depth in open_depths else "└─ "
            name_prefix = "".join(guides[: depth - 1]) + connector
        name = escape_control_characters(_format_agent_name(usage.agent))
        block = [name_prefix + style.apply_attribute(name, TextAttribute.CYAN)]
        detail_prefix = "".join(guides)
        detail_width = style.width - len(detail_prefix)
        for detail in _list_agent_details(usage, cost, detail_width):
            block += [detail_prefix + line for line in wrap_text(detail, detail_width, "  ")]
        blocks.append(block)
        open_depths = {level for level in open_depths if level < depth} | {depth}
    return [line for block in reversed(blocks) for line in block]


def _format_agent_name(agent: AgentDetail) -> str:
    if agent.id == MAIN_AGENT_ID:
        return "main agent"
    return agent.id if agent.type in (None, agent.id) else f"{agent.type} {agent.id}"


def _list_agent_details(usage: AgentUsage, cost: str, width: int) -> list[str]:
    details = []
    if usage.agent.prompt:
        details.append(truncate_text(f'"{usage.agent.prompt}"', width))
    if usage.agent.spawning_tool_id:
        details.append(f"spawned by tool call {usage.agent.spawning_tool_id}")
    details.append(", ".join([*usage.models, format_usage(usage.totals, cost)]))
    if usage.tools.total_count:
        details.append(format_tool_uses(usage.tools))
    return details
