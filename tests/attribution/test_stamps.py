"""Reading and writing the stamps of branch bindings, on config values in memory."""

import pytest

from gitmeter.attribution.branch_keys import (
    BranchKeys,
    Stamp,
    build_branch_key_deletions,
    read_owner_id,
)
from gitmeter.model.declarations import Binding, BindingSource

OWNER_ID = "ed7556687832"
OWN_STAMP = f"clone 1 2 3 {OWNER_ID}:a%20b:A-1 feat"
OTHER_STAMP = "clone 4 5 6 other:search: feat"
RELEASE_0_2_STAMP = "clone 1 2 3 feat"
BINDING = Binding(BindingSource.BRANCH, "feat", "clone", 2, 99, 7, None, 1, "a b", "A-1")


@pytest.fixture(autouse=True)
def install_key(sandbox):
    sandbox.data_directory.mkdir()
    sandbox.key_path.write_text("key\n")


def build_config(stamps, tasks=("a b",), tickets=("A-1",)):
    values = {"metertask": tasks, "meterticket": tickets, "meterstamp": stamps}
    return {f"branch.feat.{name}": list(value) for name, value in values.items()}


def test_owner_id_is_stable(sandbox):
    assert read_owner_id() == OWNER_ID
    sandbox.key_path.unlink()
    assert read_owner_id() == "unknown"


def test_only_valid_stamps_of_this_clone_and_owner_are_its_own():
    config = build_config([OWN_STAMP, OTHER_STAMP, "copy 1 2 3 feat", "invalid"])
    expected_stamp = Stamp("clone", 1, 2, 3, "feat", OWNER_ID, "a b", "A-1")
    assert BranchKeys(config, "clone").list_own_stamps("feat") == [expected_stamp]
    keys = BranchKeys(config, "clone", lambda stamp: stamp.created_at_ms == 4)
    assert keys.list_own_stamps("feat")[1] == Stamp("clone", 4, 5, 6, "feat", "other", "search")


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (build_config([OWN_STAMP], ["edited"]), ("a b", "A-1")),
        (build_config([RELEASE_0_2_STAMP], ["first", "second", "last"]), ("last", "A-1")),
        (
            {"branch.feat.metertask": [""], "branch.feat.meterstamp": [RELEASE_0_2_STAMP]},
            (None,) * 2,
        ),
    ],
)
def test_task_is_that_of_the_stamp_or_else_of_the_keys(config, expected):
    keys = BranchKeys(config, "clone")
    assert keys.get_task_and_ticket("feat", *keys.list_own_stamps("feat")) == expected


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [([OTHER_STAMP], True), ([OWN_STAMP], False), ([OTHER_STAMP + "-copied"], False)],
)
def test_other_stamp_must_be_for_the_branch(stamps, expected):
    assert BranchKeys(build_config(stamps), "clone").has_other_stamp("feat") is expected


def test_stamps_are_void_without_the_task_key():
    keys = BranchKeys({"branch.feat.meterstamp": [OWN_STAMP, OTHER_STAMP]}, "clone")
    assert (keys.list_own_stamps("feat"), keys.has_other_stamp("feat")) == ([], False)
    assert keys.find_stamped_branches() == {"feat"}
    assert keys.build_values("feat", None, 9) == build_config([], [], [])


def test_unchanged_binding_keeps_its_time_and_the_order_of_the_stamps():
    config = build_config([OTHER_STAMP, OWN_STAMP], ["search"], [])
    assert BranchKeys(config, "clone").build_values("feat", BINDING, 9) == config


@pytest.mark.parametrize("old_stamp", ["clone 8 2 3 feat", "clone 1 8 3 feat", "clone 1 2 3 old"])
def test_changed_binding_is_stamped_now_and_shown(old_stamp):
    keys = BranchKeys(build_config([old_stamp, OTHER_STAMP]), "clone")
    expected_stamps = [OTHER_STAMP, OWN_STAMP.replace(" 3 ", " 9 ")]
    assert keys.build_values("feat", BINDING, 9) == build_config(expected_stamps)


def test_binding_without_a_task_has_an_empty_task_key():
    values = BranchKeys({}, "clone").build_values(
        "feat", BINDING._replace(task=None, ticket=None), 9
    )
    assert values == build_config([f"clone 1 2 9 {OWNER_ID}:: feat"], [""], [])


def test_deletion_spares_only_the_stamps_of_another_owner():
    config = build_config([OWN_STAMP, RELEASE_0_2_STAMP, OTHER_STAMP])
    deletions = build_branch_key_deletions(config | {"branch.old.metertask": ["old"]})
    old_keys = {f"branch.old.meter{name}": [] for name in ("task", "ticket", "stamp")}
    assert deletions == build_config([OTHER_STAMP], ["search"], []) | old_keys
