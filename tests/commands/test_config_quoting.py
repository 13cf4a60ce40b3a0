"""Any task name and branch name is written to git config so that git reads it back."""

from hypothesis import given
from hypothesis import strategies as st

from tests.support.properties import (
    SANDBOX_SETTINGS,
    create_example_sandbox,
    create_measured_repository,
)

TASK_NAMES = st.builds(
    "x{}{}".format,
    st.text(" \t\\\"'#;=[]$%é\x08\x1bn", min_size=6, max_size=6),
    st.sampled_from('x\\"'),
)
BRANCH_NAMES = st.builds("b{}".format, st.text("\"'#;=]$%é", min_size=3, max_size=3))


@SANDBOX_SETTINGS
@given(tasks_by_branch=st.dictionaries(BRANCH_NAMES, TASK_NAMES, min_size=4, max_size=4))
def test_task_and_branch_names_round_trip_through_git_config(sandbox, tasks_by_branch):
    sandbox = create_example_sandbox(sandbox)
    create_measured_repository(sandbox)
    for branch, task in tasks_by_branch.items():
        sandbox.run_git("branch", branch)
        sandbox.run_cli("task", task, "--branch", branch)
        assert sandbox.run_git("config", f"branch.{branch}.meterTask") == task
        assert sandbox.run_git("config", f"branch.{branch}.meterStamp").endswith(branch)
    declarations = sandbox.run_json("task")["declarations"]
    binding_ends = [declaration["bindings"][0]["until"] for declaration in declarations]
    assert binding_ends == [None] * len(tasks_by_branch)
