"""Commit attribution over random git operations, against a model that sees each one happen."""

from dataclasses import dataclass, field
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from tests.support.commits import Project
from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)

BRANCH_NAMES = ("one", "two", "three")
MAX_CALL_COUNT = 28  # each named call takes a bit of the output token count


@dataclass(eq=False)
class Branch:
    name: str
    hashes: list[str] = field(default_factory=list)  # its own commits, oldest first


@dataclass
class PendingCall:
    name: str
    session: str
    branches: set[Branch]  # a commit on any of these takes it
    follows_session: bool = True  # onto a branch that its session creates


class History:
    """Runs each operation in git and in the model. One session is active at a time."""

    def __init__(self, project):
        self.project = project
        self.main = self.current = Branch("main")
        self.branches = [self.main]
        self.used_names = []
        self.pending_calls = []
        self.hashes_by_call = {}
        self.numbers = count()
        self.start_session(0)

    def start_session(self, _):
        self.session = f"{next(self.numbers):08}-0000-4000-8000-000000000000"
        self.session_branches = set()

    def append_call(self, _):
        if len(self.hashes_by_call) < MAX_CALL_COUNT:
            name = f"call {next(self.numbers)}"
            self.project.append_call(name, self.session, branch=self.current.name)
            self.hashes_by_call[name] = None
            self.pending_calls.append(PendingCall(name, self.session, {self.current}))
            self.session_branches.add(self.current)

    def create_commit(self, choice, *options):
        if choice % 2:
            self.append_call(0)
        commit_hash = self.project.create_commit(f"file{next(self.numbers)}x", *options)
        self.current.hashes.append(commit_hash)
        for call in list(self.pending_calls):
            if self.current in call.branches:
                self.hashes_by_call[call.name] = commit_hash
                self.pending_calls.remove(call)
            elif self.current in self.session_branches:
                call.follows_session = False

    def amend_commit(self, choice):
        if self.current is not self.main and self.current.hashes:
            old_hash = self.current.hashes.pop()
            self.create_commit(choice, "--amend", "--no-edit")
            self.replace_hashes({old_hash: self.current.hashes[-1]})

    def rebase_branch(self, choice):
        """Rotate the commits, and pick, fold or drop each as the digits of `choice` say."""
        old_hashes = self.current.hashes
        if self.current is self.main or not old_hashes:
            return
        offset = choice % len(old_hashes)
        todo_lines, groups = [], []
        for index, old_hash in enumerate(old_hashes[offset:] + old_hashes[:offset]):
            action = ("pick", "fixup", "squash", "drop")[choice // 4**index % 4 if index else 0]
            todo_lines.append(f"{action} {old_hash}")
            if action == "pick":
                groups.append([])
            if action != "drop":
                groups[-1].append(old_hash)
        self.project.run_interactive_rebase("main", todo_lines)
        self.current.hashes = self.project.run_git("rev-list", "--reverse", "main..").split()
        pairs = zip(groups, self.current.hashes, strict=True)
        self.replace_hashes({old: new for group, new in pairs for old in group})

    def replace_hashes(self, new_hashes):
        for name, old_hash in self.hashes_by_call.items():
            self.hashes_by_call[name] = new_hashes.get(old_hash, old_hash)

    def select_free_name(self, choice):
        names = [name for name in BRANCH_NAMES if all(b.name != name for b in self.branches)]
        self.used_names += names[choice % len(names) :][:1] if names else []
        return self.used_names[-1] if names else None

    def create_branch(self, choice):
        if len(self.hashes_by_call) < MAX_CALL_COUNT and (name := self.select_free_name(choice)):
            self.project.run_git("switch", "-c", name, "main")
            self.current = Branch(name)
            self.branches.append(self.current)
            for call in self.pending_calls:
                if call.session == self.session and call.follows_session:
                    call.branches.add(self.current)
            self.append_call(0)

    def switch_branch(self, choice):
        self.current = self.branches[choice % len(self.branches)]
        self.project.run_git("switch", self.current.name)

    def rename_branch(self, choice):
        if self.current is not self.main and (name := self.select_free_name(choice)):
            self.project.run_git("branch", "-m", name)
            self.current.name = name

    def delete_branch(self, _):
        if (branch := self.current) is not self.main:
            # Only its own reflog is sure to tell a branch from an earlier one of the same name.
            if len(set(self.used_names)) < len(self.used_names):
                self.run_ingest(0)
            self.switch_branch(0)
            self.project.run_git("branch", "-D", branch.name)
            self.branches.remove(branch)

    def run_ingest(self, _):
        self.project.sandbox.run_cli("ingest")

    def group_calls(self, hashes=None):
        calls_by_hash = {}
        for name, commit_hash in self.hashes_by_call.items():
            if hashes is None or commit_hash in hashes:
                calls_by_hash.setdefault(commit_hash, set()).add(name)
        return calls_by_hash


OPERATIONS = [
    *[History.create_commit] * 5,
    *[History.append_call, History.create_branch, History.rebase_branch] * 2,
    *[History.amend_commit, History.switch_branch, History.rename_branch, History.delete_branch],
    *[History.start_session, History.run_ingest],
]


@SANDBOX_SETTINGS
@given(random=st.randoms(use_true_random=True))
def test_commits_match_the_model(sandbox, random):
    example_sandbox = create_example_sandbox(sandbox)
    project = Project(example_sandbox, create_measured_repository(example_sandbox))
    history = History(project)
    for run_operation in random.choices(OPERATIONS, k=35):
        run_operation(history, random.randrange(1024))
    assert project.get_calls_by_commit() == history.group_calls()
    for branch in history.branches:
        revision_range = "main" if branch is history.main else f"main..{branch.name}"
        calls_by_commit = project.get_calls_by_commit("--commits", revision_range)
        assert calls_by_commit == history.group_calls(branch.hashes)
    uncommitted = example_sandbox.run_json("trailer")["totals"]
    expected_names = {c.name for c in history.pending_calls if history.current in c.branches}
    assert example_sandbox.calls.decode_names(uncommitted) == expected_names
