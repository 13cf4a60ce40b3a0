"""Reports on a ledger with many reassignments and commits."""

import random
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.generators.claude_code import CLAUDE_CODE
from benchmarks.generators.history import HistoryShape
from benchmarks.harness.history import create_measured_history, verify_report_totals
from benchmarks.harness.results import Baseline, print_result
from benchmarks.harness.sandbox import Sandbox
from benchmarks.harness.scenario import Scenario, ScenarioContext
from gitmeter.attribution.reassignments import store_reassignment
from gitmeter.core.paths import LEDGER_FILENAME
from gitmeter.core.timestamps import DAY_MS, SECOND_MS
from gitmeter.ledger.connection import Ledger, Transaction
from gitmeter.ledger.segments import StoredSegment, list_all_segments
from gitmeter.model.reassignments import CallSelector, Target

IDENTITY = "Bench <bench@example.invalid>"


class PlannedCommit(NamedTuple):
    seconds: int
    branch: str


@dataclass(frozen=True)
class CommitBenchmark:
    shape: HistoryShape
    reassignment_count: int
    commit_count: int

    def __call__(self, context: ScenarioContext) -> None:
        sandbox, generator = context.sandbox, random.Random(context.seed)
        history = create_measured_history(context, CLAUDE_CODE, self.shape)
        verify_report_totals(history)
        baseline = Baseline("report", sandbox.time_cli("report"))
        print_result("report", baseline.seconds)
        ledger_path = sandbox.data_directory / LEDGER_FILENAME
        with closing(sqlite3.connect(ledger_path, isolation_level=None)) as ledger:
            segments = list_all_segments(ledger)
            store_reassignments(ledger, generator, segments, self.reassignment_count)
        create_commits(sandbox, plan_commits(generator, segments, self.commit_count))
        print_result("ingest of the reflogs", sandbox.time_cli("ingest", run_count=1))
        verify_report_totals(history)
        seconds = sandbox.time_cli("report")
        print_result("report, with reassignments and commits", seconds, baseline, (1.5,))
        for command in ("report --by commit", "report --commits HEAD~5..", "trailer"):
            print_result(command, sandbox.time_cli(*command.split()), baseline)
        seconds = sandbox.time_cli(
            "report", setup=lambda: sandbox.run_git("commit", "--allow-empty", "-m", "One more")
        )
        print_result("report, one new commit", seconds, baseline)


def store_reassignments(
    ledger: Ledger, generator: random.Random, segments: list[StoredSegment], count: int
) -> None:
    """Move a session, the rest of a session, a day of a branch, or a day of a task."""
    with Transaction(ledger):
        for index, segment in enumerate(generator.choices(segments, k=count)):
            context, start_ms = segment.context, (segment.first_ms + segment.last_ms) // 2
            branch, end_ms = context.branch or "", start_ms + DAY_MS
            task = branch.replace("feat/", "task ")
            selectors = [
                CallSelector(session_ids=(context.session_id,)),
                CallSelector(session_ids=(context.session_id,), start_ms=start_ms),
                CallSelector(branches=(branch,), start_ms=start_ms, end_ms=end_ms),
                CallSelector(tasks=(task,), start_ms=start_ms, end_ms=end_ms),
            ]
            target = Target(task=f"moved {index % 20}")
            store_reassignment(ledger, [context.clone_id], generator.choice(selectors), target)


def plan_commits(
    generator: random.Random, segments: list[StoredSegment], count: int
) -> list[PlannedCommit]:
    """Return commits in time order, each during the calls of a segment on its branch."""
    return sorted(
        PlannedCommit(generator.randint(s.first_ms, s.last_ms) // SECOND_MS, s.context.branch or "")
        for s in generator.choices(segments, [s.record_count for s in segments], k=count)
    )


def create_commits(sandbox: Sandbox, commits: list[PlannedCommit]) -> None:
    """Import `commits`, and write the reflog entries that `git commit` would have written."""
    git_directory = sandbox.worktree / ".git"
    root_hash = sandbox.run_git("rev-parse", "main").strip()
    reflogs = {
        branch: (git_directory / "logs/refs/heads" / branch).read_text()
        for branch in {commit.branch for commit in commits}
    }
    head_reflog = (git_directory / "logs/HEAD").read_text()
    commands = [f"reset refs/heads/{branch}\nfrom {root_hash}\n" for branch in reflogs]
    for mark, (seconds, branch) in enumerate(commits, start=1):
        commands.append(
            f"commit refs/heads/{branch}\nmark :{mark}\ncommitter {IDENTITY} {seconds} +0000\n"
            f"data <<END\nChange {mark}\nEND\n\nget-mark :{mark}\n"
        )
    hashes = sandbox.run_git("fast-import", "--quiet", stdin="".join(commands)).split()
    tips = dict.fromkeys(reflogs, root_hash)
    current_branch, head_lines = "feat/0", [head_reflog]
    for commit_hash, (seconds, branch) in zip(hashes, commits, strict=True):
        signature = f"{IDENTITY} {seconds} +0000"
        if branch != current_branch:
            message = f"checkout: moving from {current_branch} to {branch}"
            old_hash = tips.get(current_branch, root_hash)
            head_lines.append(f"{old_hash} {tips[branch]} {signature}\t{message}\n")
        head_lines.append(f"{tips[branch]} {commit_hash} {signature}\tcommit: Change\n")
        reflogs[branch] += head_lines[-1]
        current_branch, tips[branch] = branch, commit_hash
    sandbox.run_git("switch", "-q", current_branch)
    (git_directory / "logs/HEAD").write_text("".join(head_lines))
    for branch, text in reflogs.items():
        (git_directory / "logs/refs/heads" / branch).write_text(text)


SCENARIOS = [
    Scenario(
        "commits",
        "500 reassignments and 10,000 commits on 265,000 calls",
        CommitBenchmark(HistoryShape(265_000, text_scale=0.02), 500, 10_000),
    )
]
