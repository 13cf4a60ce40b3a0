"""Any order of syncs, key losses and restores counts each call once."""

import shutil

from hypothesis import example, given, strategies

from tests.support.properties import SANDBOX_SETTINGS, create_example_sandbox
from tests.support.teams import TeamMember, create_remote


class Machine(TeamMember):
    """Every call is made with consent, and is owed to the team once a `sync` has followed it."""

    def __init__(self, sandbox, remote, name):
        super().__init__(sandbox, remote, name, "Dév")
        self.made_calls, self.synced_calls, self.unsynced_calls = set(), set(), set()
        self.saved_directory = self.home / "saved"
        self.save_data_directory()

    def make_call(self):
        name = f"{self.home.name} {len(self.made_calls)}"
        self.append_call(name)
        self.made_calls.add(name)
        self.unsynced_calls.add(name)

    def sync_statement(self):
        self.run_cli("sync")
        self.synced_calls |= self.unsynced_calls

    def advance_day(self):
        self.sandbox.advance_clock(86_400)

    def change_zone(self):
        self.run_git("config", "meter.timezone", "Pacific/Kiritimati")

    def save_data_directory(self):
        shutil.rmtree(self.saved_directory, ignore_errors=True)
        shutil.copytree(self.data_directory, self.saved_directory)

    def lose_key(self):
        (self.data_directory / "key").unlink()
        self.resume_measuring()

    def lose_ledger(self):
        self.delete_ledger()
        self.resume_measuring()

    def lose_ledger_and_transcripts(self):
        shutil.rmtree(self.claude_directory, ignore_errors=True)
        self.lose_ledger()

    def lose_data_directory(self):
        shutil.rmtree(self.data_directory)
        self.resume_measuring()

    def restore_key(self):
        shutil.copy(self.saved_directory / "key", self.data_directory)
        self.resume_measuring()

    def restore_data_directory(self):
        shutil.rmtree(self.data_directory)
        shutil.copytree(self.saved_directory, self.data_directory)
        self.resume_measuring()

    def resume_measuring(self):
        """A call that was not synced may be lost for good, but must still count at most once."""
        self.unsynced_calls.clear()
        self.run_cli("on", "--no-hooks")


EVENTS = [
    *("lose_key", "lose_ledger", "lose_ledger_and_transcripts", "lose_data_directory"),
    *("restore_key", "restore_data_directory", "save_data_directory", "advance_day", "change_zone"),
]
# The index of a machine, an event, whether a call follows it, and whether a sync follows that.
STEPS = strategies.tuples(
    strategies.sampled_from([0, 0, 1]),
    strategies.sampled_from(EVENTS),
    strategies.sampled_from([True, True, False]),
    strategies.sampled_from([True, True, False]),
)
LOSS_AND_RESTORE = ["save_data_directory", "lose_data_directory", "restore_data_directory"]


@SANDBOX_SETTINGS
@given(steps=strategies.lists(STEPS, min_size=3, max_size=8), shares_key=strategies.booleans())
@example(steps=[(0, event, True, True) for event in LOSS_AND_RESTORE], shares_key=False)
def test_each_call_counts_once(sandbox, steps, shares_key):
    sandbox = create_example_sandbox(sandbox)
    remote = create_remote(sandbox)
    machines = [Machine(sandbox, remote, name) for name in ("desktop", "laptop")]
    reader = TeamMember(sandbox, remote, "reader", is_measured=False)
    if shares_key:
        machines[1].environment["GITMETER_KEY"] = machines[0].run_cli("key", "export")
    for index, event, has_call, has_sync in steps:
        getattr(machines[index], event)()
        if has_call:
            machines[index].make_call()
        if has_sync:
            machines[index].sync_statement()
    for machine in machines:
        machine.sync_statement()

    calls_by_person = reader.fetch_calls_by("person")  # which asserts that none counts twice
    assert calls_by_person.keys() <= {"Dév"}
    assert calls_by_person.get("Dév", set()) >= machines[0].synced_calls | machines[1].synced_calls
    for machine in machines:
        assert machine.fetch_calls_by("person") == calls_by_person
