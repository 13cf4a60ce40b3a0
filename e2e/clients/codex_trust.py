"""Trusting a project's hooks in Codex, as a user does with /hooks."""

import json
import subprocess

from e2e.mocks.server import JsonObject
from e2e.sandbox import Sandbox


def trust_project_hooks(sandbox: Sandbox, executable: str) -> None:
    """Trust the worktree, and store the hash that Codex computes for each of its hooks."""
    _append_config(sandbox, f'[projects."{sandbox.worktree}"]\ntrust_level = "trusted"')
    for hook in list_hooks(sandbox, executable):
        _append_config(
            sandbox, f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"'
        )


def list_hooks(sandbox: Sandbox, executable: str) -> list[JsonObject]:
    """Return the hooks of the worktree as Codex's app server lists them."""
    messages = [
        {
            "id": 1,
            "method": "initialize",
            "params": {"clientInfo": {"name": "e2e", "version": "1"}},
        },
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(sandbox.worktree)]}},
    ]
    with subprocess.Popen(
        [executable, "app-server"],
        cwd=sandbox.worktree,
        env=sandbox.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
        reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
        server.terminate()
    [listing] = reply["result"]["data"]
    assert listing["warnings"] == listing["errors"] == []
    return listing["hooks"]


def _append_config(sandbox: Sandbox, table: str) -> None:
    with (sandbox.home_directory / ".codex/config.toml").open("a") as file:
        file.write(f"\n{table}\n")
