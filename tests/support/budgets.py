"""Calls with a cost in whole cents, and a stand-in for Claude Code's status line."""

import io
import json
import os
import subprocess

from gitmeter.hooks.background import run_background_ingest
from gitmeter.hooks.main import main
from gitmeter.operations import background_process
from tests.support.hooks import SETTINGS_PATH, HookClient
from tests.support.transcripts import SESSION_1, append_to_file, encode_line

OUTPUT_TOKENS_PER_DOLLAR = 40_000  # of the default model


def build_priced_fields(dollars, branch="feat"):
    output_count = round(dollars * OUTPUT_TOKENS_PER_DOLLAR)
    return {"output": output_count, "usage": {"input_tokens": 0}, "branch": branch}


def append_priced_call(sandbox, cwd, dollars, branch="feat", **fields):
    return sandbox.append_call(cwd, **build_priced_fields(dollars, branch), **fields)


def append_agent_call(sandbox, cwd, dollars):
    """Append a call to the transcript of a sub-agent of SESSION_1."""
    record = sandbox.build_call(cwd, isSidechain=True, agentId="a1", **build_priced_fields(dollars))
    path = sandbox.get_transcript_path().with_suffix("") / "subagents/agent-a1.jsonl"
    append_to_file(path, encode_line(record))


class TranscriptHookClient(HookClient):
    """Names the session's transcript in each payload."""

    def encode_payload(self, event_name, session=SESSION_1, **fields):
        transcript_path = str(self.sandbox.get_transcript_path(session))
        return super().encode_payload(
            event_name, session, transcript_path=transcript_path, **fields
        )


class StatusLineClient:
    """Runs the status line in `cwd`. In this process, its ingests wait for `finish_ingests`."""

    def __init__(self, sandbox, cwd):
        self.sandbox = sandbox
        self.cwd = cwd
        self.pending_ingests = []
        sandbox.monkeypatch.setattr(
            background_process, "spawn_ingest", lambda *args: self.pending_ingests.append(args)
        )

    def encode_payload(self, session=SESSION_1, **fields):
        transcript_path = str(self.sandbox.get_transcript_path(session))
        payload = {"session_id": session, "transcript_path": transcript_path, "cwd": str(self.cwd)}
        return json.dumps(payload | fields)

    def read_output(self, payload=None, **fields):
        """Run the launcher's status line in this process, and return its text."""
        payload = self.encode_payload(**fields) if payload is None else payload
        self.sandbox.capfd.readouterr()
        with self.sandbox.monkeypatch.context() as patch:
            patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(payload.encode())))
            main(["--statusline"])
        stdout, stderr = self.sandbox.capfd.readouterr()
        assert stderr == ""
        return stdout.removesuffix("\n")

    def finish_ingests(self):
        while self.pending_ingests:
            run_background_ingest(*self.pending_ingests.pop())

    def read_settled_output(self, **fields):
        """Return the text that is shown once the ingest that a run starts has ended."""
        self.finish_ingests()
        self.read_output(**fields)
        self.finish_ingests()
        return self.read_output(**fields)

    def start_installed_command(self, **fields):
        """Start the settings file's command in a shell and in a process group of its own."""
        settings = json.loads((self.cwd / SETTINGS_PATH).read_text())
        read_end, write_end = os.pipe()
        with open(write_end, "w") as stdin:
            stdin.write(self.encode_payload(**fields))
        with open(read_end) as stdin:
            return subprocess.Popen(
                settings["statusLine"]["command"],
                shell=True,
                stdin=stdin,
                stdout=subprocess.PIPE,
                text=True,
                process_group=0,
            )

    def run_installed_command(self, **fields):
        process = self.start_installed_command(**fields)
        stdout, _ = process.communicate()
        assert process.returncode == 0
        return stdout.removesuffix("\n")
