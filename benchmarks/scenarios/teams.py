"""A team report over 50 people and a year, and one CI key with a year of jobs."""

import random

from benchmarks.generators.claude_code import CLAUDE_CODE
from benchmarks.generators.shapes import SMALL
from benchmarks.generators.statements import (
    commit_team_statements,
    generate_statement,
    list_job_days,
)
from benchmarks.harness.history import create_measured_history
from benchmarks.harness.results import Baseline, print_result
from benchmarks.harness.scenario import Scenario, ScenarioContext
from gitmeter.statements.refs import commit_statement

TEAM_REPORT_TARGET_RATIO = 3
REPORT_ARGUMENTS = [(), ("--by", "person,ticket"), ("--by", "month")]


def time_team_reports(context: ScenarioContext, person_count: int = 50) -> None:
    sandbox = create_measured_history(context, CLAUDE_CODE, SMALL).sandbox
    sandbox.run_cli("ingest")
    commit_team_statements(sandbox, context.seed, person_count)
    own_report = Baseline("report", sandbox.time_cli("report"))
    print_result("report", own_report.seconds)
    for arguments in REPORT_ARGUMENTS:
        seconds = sandbox.time_cli("report", "--team", *arguments)
        targets = () if arguments else (TEAM_REPORT_TARGET_RATIO,)
        print_result(" ".join(["report --team", *arguments]), seconds, own_report, targets)


def time_ci_sync(context: ScenarioContext, job_count: int = 20_000) -> None:
    sandbox, rng = context.sandbox, random.Random(context.seed)
    remote = sandbox.home_directory / "remote"
    sandbox.run_git("clone", "--quiet", "--bare", ".", remote)
    sandbox.run_git("remote", "add", "origin", remote)
    key = rng.randbytes(32)
    statement = generate_statement(rng, key, str(remote.resolve()), "CI", list_job_days(job_count))
    commit_statement(str(remote), statement.ref, statement.data)
    print(f"  {job_count:,} jobs, {len(statement.data) / 1e6:.1f} MB")
    sandbox.run_cli("on", "--as", "CI", "--no-hooks")
    sandbox.environment["GITMETER_KEY"] = key.hex()
    print_result("sync", sandbox.time_cli("sync", run_count=3))
    print_result("report --team", sandbox.time_cli("report", "--team", run_count=3))


SCENARIOS = [
    Scenario("team", "report --team over 50 people and a year", time_team_reports),
    Scenario("ci", "sync with a statement of 20,000 CI jobs", time_ci_sync),
]
