"""The commands in docs/teams.md and docs/ci.md."""

import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

from tests.support.teams import TeamMember, create_remote

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


def list_code_blocks(filename, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS_DIRECTORY / filename).read_text(), re.S)


def run_script(member, script, **variables):
    environment = os.environ | member.environment | variables
    process = subprocess.run(
        ["sh", "-ec", script], cwd=member.clone, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.processes
def test_commands_of_the_team_guide_give_the_teams_totals(sandbox, developer, reader):
    api_remote = create_remote(sandbox, "api.git")
    api_developer = TeamMember(sandbox, api_remote, "api-developer", "Other")
    api_developer.append_call("api")
    for member in (developer, api_developer):
        member.run_cli("sync")
    sandbox.run_git("clone", api_remote, reader.home / "api")
    output = run_script(reader, "".join(list_code_blocks("teams.md", "sh")))
    assert re.search(r"ABC-1 +Dév +1 ", output)
    assert "a statement by Your Name" in output
    csv_lines = (reader.clone / "usage.csv").read_text().splitlines()[1:]
    assert sorted("Other" in line for line in csv_lines) == [False, True]


@pytest.mark.processes
def test_steps_of_the_workflow_share_the_agents_calls(sandbox, remote, reader):
    (workflow,) = list_code_blocks("ci.md", "yaml")
    *start_commands, sync_command = re.findall(r"(?m)^ +git meter .*\n", workflow)
    job = TeamMember(
        sandbox, remote.as_uri(), "job", is_measured=False, clone_options=["--depth=1"]
    )
    job.run_git("checkout", "--detach")
    run_script(job, textwrap.dedent("".join(start_commands)), TICKET="PR-42")
    job.append_call("agent", branch="HEAD")
    run_script(job, sync_command, GITMETER_KEY=reader.run_cli("key", "export"))
    assert reader.fetch_calls_by("ticket", "--person", "CI") == {"PR-42": {"agent"}}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_workflow():
    (workflow,) = list_code_blocks("ci.md", "yaml")
    process = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout
