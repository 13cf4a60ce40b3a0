"""The steps of building a SessionDetail that several formats share."""

from typing import Any

from gitmeter.clients.jsonl.records import get_string
from gitmeter.model.sessions import MAX_PROMPT_LENGTH, SessionDetail, TodoItem


def update_todos(detail: SessionDetail, items: list[Any], content_key: str) -> None:
    """Apply a whole TODO list. An item that a later list omits keeps its last status."""
    for item in items:
        if content := get_string(item, content_key):
            detail.todos[content] = TodoItem(content, get_string(item, "status") or "pending")


def truncate_prompts(detail: SessionDetail) -> None:
    for agent in detail.agents.values():
        if agent.prompt:
            agent.prompt = agent.prompt[:MAX_PROMPT_LENGTH]
