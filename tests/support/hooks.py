"""A stand-in for Claude Code that calls gitmeter's hooks."""

import io
import json
import os
import subprocess

import psutil

from gitmeter.hooks import background
from gitmeter.hooks.main import main
from tests.support.transcripts import SESSION_1

SETTINGS_PATH = ".claude/settings.local.json"
COMMAND_PATH = ".claude/commands/meter.md"
PROMPT_EVENT = "UserPromptSubmit"
EVENT_NAMES = ("SessionStart", PROMPT_EVENT, "Stop", "SessionEnd")
ATTENDED_ENVIRONMENT = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_PID": str(os.getpid())}


def count_background_ingests(directory):
    processes = psutil.process_iter(["cmdline"])
    command_lines = [process.info["cmdline"] or [""] for process in processes]
    return sum(args[-1] == str(directory) and "-EPS" in args for args in command_lines)


class HookClient:
    """Sends events from `cwd`. Hooks in this process only record their background ingests."""

    def __init__(self, sandbox, cwd):
        self.sandbox = sandbox
        self.cwd = cwd
        self.ingest_delays = []
        sandbox.monkeypatch.setattr(background, "start_background_ingest", self._record_ingest)

    def _record_ingest(self, delay_seconds, *_):
        self.ingest_delays.append(delay_seconds)

    def encode_payload(self, event_name, session=SESSION_1, **fields):
        payload = {"hook_event_name": event_name, "session_id": session, "cwd": str(self.cwd)}
        return json.dumps(payload | fields)

    def send_event(self, event_name, env=ATTENDED_ENVIRONMENT, **fields):
        """Run the hook in this process and return its reply, which is {} if it printed nothing."""
        payload = self.encode_payload(event_name, **fields).encode()
        self.sandbox.capfd.readouterr()
        with self.sandbox.monkeypatch.context() as patch:
            patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(payload)))
            for name, value in env.items():
                patch.setenv(name, value)
            main([])
        stdout, stderr = self.sandbox.capfd.readouterr()
        assert stderr == ""
        return json.loads(stdout) if stdout else {}

    def submit_prompt(self, prompt="continue", **fields):
        """Assert that `prompt` is not blocked, and return the hook's message or None."""
        reply = self.send_event(PROMPT_EVENT, prompt=prompt, **fields)
        assert set(reply) <= {"systemMessage"}
        return reply.get("systemMessage")

    def submit_command(self, prompt, **fields):
        """Assert that `prompt` is blocked with a one-line reason, and return that reason."""
        reply = self.send_event(PROMPT_EVENT, prompt=prompt, **fields)
        assert reply["decision"] == "block"
        assert "\n" not in reply["reason"]
        return reply["reason"]

    def switch_session(self, old_session, new_session, reason="clear", source="clear", **options):
        """End one session and start another, and return the hook's message or None."""
        self.send_event("SessionEnd", session=old_session, reason=reason)
        reply = self.send_event("SessionStart", session=new_session, source=source, **options)
        return reply.get("systemMessage")

    def run_installed_hook(self, event_name, payload=None, **fields):
        """Run the settings file's command in a shell, assert that it succeeds, return stdout."""
        settings = json.loads((self.cwd / SETTINGS_PATH).read_text())
        process = subprocess.run(
            settings["hooks"][event_name][-1]["hooks"][0]["command"],
            shell=True,
            input=self.encode_payload(event_name, **fields) if payload is None else payload,
            capture_output=True,
            text=True,
            env=os.environ | ATTENDED_ENVIRONMENT,
        )
        assert (process.returncode, process.stderr) == (0, "")
        return process.stdout
