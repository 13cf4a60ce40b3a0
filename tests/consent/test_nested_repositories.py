"""Submodules inherit consent, and other nested repositories do not."""

import shutil

from tests.support.clones import add_submodule
from tests.support.transcripts import SESSION_2


def test_submodule_counts_in_superproject_until_it_has_its_own_consent(sandbox, repository):
    submodule = add_submodule(sandbox, repository)
    sandbox.run_git("switch", "-c", "private", cwd=submodule)
    sandbox.append_call(submodule, "inherited", branch="private")
    assert sandbox.run_json("status", cwd=submodule)["measured"]
    sandbox.run_cli("on", cwd=submodule)
    sandbox.append_call(submodule, "after_on", session=SESSION_2, branch="private")
    sandbox.run_cli("off", cwd=submodule)
    sandbox.append_call(submodule, "after_off")
    assert sandbox.get_calls_by("branch") == {"main": {"inherited"}}
    assert sandbox.get_calls_by("branch", cwd=submodule) == {"private": {"after_on"}}


def test_earlier_calls_of_nested_repository_at_submodule_path_are_rejected(sandbox, repository):
    nested = sandbox.create_repository("acme/lib")
    sandbox.append_call(nested, "nested_repository")
    shutil.rmtree(nested)
    sandbox.wait_for_later_birth_time()
    sandbox.append_call(add_submodule(sandbox, repository), "submodule")
    assert sandbox.get_stored_calls() == {"submodule"}


def test_nested_repository_is_unmeasured_even_after_deletion(sandbox, repository):
    nested = sandbox.create_repository("acme/vendor")
    (nested / "src").mkdir()
    sandbox.append_call(repository, "outer")
    sandbox.append_call(nested, "nested")
    assert sandbox.get_stored_calls() == {"outer"}
    shutil.rmtree(nested)
    sandbox.append_call(nested, "deleted_root")
    sandbox.append_call(nested / "src", "deleted_subdirectory")
    assert sandbox.get_stored_calls() == {"outer"}


def test_call_in_subdirectory_records_root_of_nested_repository(sandbox, repository):
    nested = sandbox.create_repository("acme/vendor")
    (nested / "a").mkdir()
    sandbox.append_call(repository, "outer")
    sandbox.append_call(nested / "a", "nested")
    assert sandbox.get_stored_calls() == {"outer"}
    shutil.rmtree(nested)
    sandbox.append_call(nested / "b", "sibling_subdirectory")
    assert sandbox.get_stored_calls() == {"outer"}
