"""Running the commands that `on` wrote in a client's settings, as that client would."""

import json
import os
import subprocess


def read_settings(path):
    return json.loads(path.read_text(encoding="utf-8-sig"))


def list_commands(settings_path, event_name):
    groups = read_settings(settings_path).get("hooks", {}).get(event_name, [])
    return [entry["command"] for group in groups for entry in group["hooks"]]


def run_shell_command(command, payload, environment=None):
    """Run `command` with `payload` as JSON on stdin, assert that it succeeds, return stdout."""
    process = subprocess.run(
        command,
        shell=isinstance(command, str),
        input=json.dumps(payload),
        capture_output=True,
        text=True,
        env=os.environ | {name: str(value) for name, value in (environment or {}).items()},
    )
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def collect_replies(settings_path, payload, environment=None):
    """Run every hook of the payload's event, and return the replies of those that print one."""
    commands = list_commands(settings_path, payload["hook_event_name"])
    outputs = [run_shell_command(command, payload, environment) for command in commands]
    return [json.loads(output) for output in outputs if output]


def snapshot_files(worktree):
    """Return the content of the worktree's files, the exclude file and gitmeter's in .git."""
    paths = [path for path in worktree.rglob("*") if ".git" not in path.relative_to(worktree).parts]
    paths += [worktree / ".git/info/exclude", *worktree.glob(".git/**/gitmeter*")]
    return {path: path.read_bytes() if path.is_file() else None for path in paths}
