"""Claude Code: its configuration, and its interactive input box."""

import json
from itertools import pairwise

from e2e.clients.executables import DUMMY_API_KEY, find_client_executable
from e2e.mocks.server import MockApi
from e2e.sandbox import Sandbox
from e2e.terminal import Terminal

PROMPT_SYMBOL = "❯"
BUSY_INDICATOR = "esc to interrupt"


def configure_claude_code(sandbox: Sandbox, api: MockApi) -> str:
    """Point Claude Code at `api`, answer its first-run dialogs, and return its executable."""
    sandbox.environment |= {
        "ANTHROPIC_API_KEY": DUMMY_API_KEY,
        "ANTHROPIC_BASE_URL": api.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    state = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "hasSeenAutoDefaultNudge": True,
        "customApiKeyResponses": {"approved": [DUMMY_API_KEY[-20:]], "rejected": []},
        "projects": {str(sandbox.worktree): {"hasTrustDialogAccepted": True}},
    }
    settings = {"permissions": {"defaultMode": "default", "allow": ["Agent", "Bash", "Read"]}}
    (sandbox.home_directory / ".claude").mkdir(exist_ok=True)
    (sandbox.home_directory / ".claude.json").write_text(json.dumps(state))
    (sandbox.home_directory / ".claude/settings.json").write_text(json.dumps(settings))
    return find_client_executable("claude-code", "@anthropic-ai/claude-code-linux-*/claude")


class ClaudeCodeTerminal(Terminal):
    def submit_prompt(self, text: str) -> None:
        """Wait until Claude Code is idle, type `text` and press Enter."""
        self.wait_for_screen(_is_idle, "an idle input box")
        self.type_text(text)
        self.wait_for_screen(
            lambda screen: (_read_input_box(screen) or "").startswith(text),
            f"{text!r} in the input box",
        )
        self.press_key("Enter")


def _is_idle(screen: str) -> bool:
    return _read_input_box(screen) is not None and BUSY_INDICATOR not in screen


def _read_input_box(screen: str) -> str | None:
    """Return the text after the prompt symbol that is directly below a horizontal rule."""
    for previous_line, line in pairwise(screen.splitlines()):
        if previous_line.startswith("─") and line.startswith(PROMPT_SYMBOL):
            return line.removeprefix(PROMPT_SYMBOL).strip()
    return None
