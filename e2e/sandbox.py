"""A temporary home directory and repository, and an environment that inherits nothing."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import psutil

from e2e.waiting import TIMEOUT_SECONDS, wait_until

GIT_CONFIG = "[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n"


class Sandbox:
    def __init__(self, root_directory: Path):
        self.home_directory = root_directory / "home"
        self.worktree = root_directory / "shop"
        temporary_directory = root_directory / "tmp"
        for directory in self.home_directory, self.worktree, temporary_directory:
            directory.mkdir()
        executables = [sys.executable, shutil.which("node"), shutil.which("git")]
        self.environment = {
            "HOME": str(self.home_directory),
            "TMPDIR": str(temporary_directory),
            "PATH": os.pathsep.join([*map(os.path.dirname, executables), os.defpath]),
            "SHELL": shutil.which("bash"),
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.home_directory / ".gitconfig").write_text(GIT_CONFIG)
        (self.worktree / "cart.py").write_text("items = []\n")
        self.run_git("init")
        self.run_git("add", "cart.py")
        self.run_git("commit", "--message", "Add a cart")

    def run_command(self, *command: str, check: bool = True) -> str:
        """Run `command` in the worktree and return its stdout. With `check`, it must succeed."""
        result = subprocess.run(
            command,
            cwd=self.worktree,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
        )
        if check:
            assert result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
        return result.stdout

    def run_git(self, *args: str) -> str:
        return self.run_command("git", *args)

    def run_cli(self, *args: str) -> str:
        return self.run_git("meter", *args)

    def run_cli_json(self, *args: str) -> Any:
        return json.loads(self.run_cli(*args, "--json"))

    def list_running_commands(self) -> list[list[str]]:
        """Return the command line of each process with this HOME, background ingests included."""
        return [
            process.info["cmdline"]
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("HOME") == str(self.home_directory)
        ]

    def wait_for_processes(self) -> None:
        wait_until(
            lambda: not self.list_running_commands(),
            lambda: f"these processes to exit: {self.list_running_commands()}",
        )
