"""Matching a stamp with the names that the reflog gives its branch."""

import pytest

from gitmeter.attribution.branch_keys import Stamp
from gitmeter.attribution.branch_sync import get_branch_names_since
from gitmeter.git.reflog import BranchName

STAMP = Stamp(clone_id="clone", created_at_ms=1, start_ms=1, written_at_ms=5000, branch="a")
NOW_MS = 9000
HISTORIES = {
    "created_when_stamped": ([BranchName("a", 5000, None)], ["a"]),
    "no_reflog": ([BranchName("a", None, None)], ["a"]),
    "recreated_after_stamp": ([BranchName("a", 5001, None)], []),
    "recreated_now": ([BranchName("a", NOW_MS, None)], []),
    "reflog_in_future": ([BranchName("a", NOW_MS + 1, None)], ["a"]),
    "copied": ([BranchName("b", 1000, None)], []),
    "renamed_within_reflog_precision": (
        [BranchName("z", 0, 1000), BranchName("a", 1000, 4001), BranchName("b", 4001, None)],
        ["a", "b"],
    ),
    "renamed_before_stamp": ([BranchName("a", 1000, 4000), BranchName("b", 4000, None)], []),
    "renamed_back": (
        [BranchName("a", 0, 5000), BranchName("b", 5000, 5000), BranchName("a", 5000, None)],
        ["a"],
    ),
}


@pytest.mark.parametrize(("history", "expected"), HISTORIES.values(), ids=HISTORIES)
def test_names_start_at_stamped_name(history, expected):
    assert [entry.name for entry in get_branch_names_since(STAMP, history, NOW_MS)] == expected
