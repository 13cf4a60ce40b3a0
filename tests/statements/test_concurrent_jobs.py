"""A team and its CI jobs from end to end, and a year of jobs in one statement."""

import os
import random

import pytest

from benchmarks.generators.statements import generate_statement, list_job_days
from gitmeter.consent.signed_documents import MAX_DOCUMENT_BYTES
from gitmeter.statements import refs
from tests.support.teams import TeamMember, list_statement_refs

JOB_COUNT = 8
YEARLY_JOB_COUNT = 20_000


def start_job(sandbox, remote, name, key):
    """Do what a job does before `sync`, in a new shallow clone with a detached HEAD."""
    job = TeamMember(sandbox, remote.as_uri(), name, is_measured=False, clone_options=["--depth=1"])
    job.environment |= {"GITMETER_KEY": key, "CI": "true"}
    job.run_git("checkout", "--detach")
    job.run_cli("on", "--as", "CI")
    job.run_cli("task", "review", "--ticket", f"PR-{name}")
    job.append_call(name, branch="HEAD")
    return job


@pytest.mark.processes
def test_three_homes_and_eight_concurrent_jobs_lose_nothing(sandbox, remote, developer, reader):
    tester = TeamMember(sandbox, remote, "tester", "Tester")
    tester.append_call("tester")
    key = reader.run_cli("key", "export")
    job_names = [str(number) for number in range(JOB_COUNT)]
    members = [developer, tester, *(start_job(sandbox, remote, name, key) for name in job_names)]
    processes = [
        sandbox.spawn_cli("sync", cwd=member.clone, env=os.environ | member.environment)
        for member in members
    ]
    for process in processes:
        _, errors = process.communicate()
        assert process.returncode == 0, errors

    assert len(list_statement_refs(sandbox, remote)) == 3
    expected = {"Dév": {"developer"}, "Tester": {"tester"}, "CI": set(job_names)}
    for member in (reader, developer, tester):
        assert member.fetch_calls_by("person") == expected
    calls = reader.get_calls_by("ticket", "--team", "--person", "CI")
    assert calls == {f"PR-{name}": {name} for name in job_names}


def test_statement_of_a_year_of_jobs_stays_inside_the_limits(sandbox, remote, reader):
    key = bytes(32)
    repository_id = str(remote.with_suffix(""))
    days = list_job_days(YEARLY_JOB_COUNT)
    statement = generate_statement(random.Random(0), key, repository_id, "CI", days)
    assert len(statement.data) < 0.75 * MAX_DOCUMENT_BYTES
    refs.commit_statement(str(remote), statement.ref, statement.data)
    output = start_job(sandbox, remote, "last", key.hex()).run_cli("sync")
    assert "20,000 other clones" in output
    reader.run_cli("sync")
    assert reader.run_json("report", "--team")["totals"]["calls"] == statement.totals.call_count + 1
