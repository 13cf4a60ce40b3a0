"""The timing of the hooks that `on` installed for Claude Code."""

import json
import sys
import time

from benchmarks.harness.results import Baseline
from benchmarks.harness.sandbox import Sandbox

PROMPT_EVENT = "UserPromptSubmit"
INTERACTIVE_ENVIRONMENT = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_PID": "1"}
BACKGROUND_INGEST_SECONDS = 2


def time_bare_python(sandbox: Sandbox) -> Baseline:
    seconds = sandbox.time_command([sys.executable, "-c", "pass"], run_count=31)
    return Baseline("bare Python", seconds)


def time_hook(sandbox: Sandbox, event_name: str, run_count: int, **payload_fields: str) -> float:
    """Return the median duration, in seconds, of the hook for `event_name`."""
    settings = json.loads((sandbox.worktree / ".claude/settings.local.json").read_text())
    hook_command = settings["hooks"][event_name][0]["hooks"][0]["command"]
    payload = {"hook_event_name": event_name, "session_id": "s", "cwd": str(sandbox.worktree)}
    return sandbox.time_command(
        ["sh", "-c", hook_command],
        run_count,
        setup=None if event_name == PROMPT_EVENT else wait_for_background_ingest,
        stdin=json.dumps(payload | payload_fields),
        environment=INTERACTIVE_ENVIRONMENT,
    )


def wait_for_background_ingest() -> None:
    time.sleep(BACKGROUND_INGEST_SECONDS)
