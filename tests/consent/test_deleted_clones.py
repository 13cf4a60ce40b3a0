"""Deleting a clone ends its consent and keeps its calls."""

import shutil

from tests.support.clones import create_second_clone, delete_clone, get_unmeasured_cause


def test_calls_after_deletion_are_rejected(sandbox, repository):
    sandbox.append_call(repository, "before_deletion")
    delete_clone(sandbox, repository)
    assert sandbox.get_stored_calls() == {"before_deletion"}
    sandbox.append_call(repository, "in_missing_directory")
    repository.mkdir()
    sandbox.append_call(repository, "in_plain_directory")
    assert sandbox.get_stored_calls() == {"before_deletion"}


def test_calls_in_subdirectory_after_deletion_are_rejected(sandbox, repository):
    sandbox.append_call(repository, "before_deletion")
    delete_clone(sandbox, repository)
    sandbox.run_cli("ingest")
    sandbox.append_call(repository / "src", "after_deletion")
    assert sandbox.get_stored_calls() == {"before_deletion"}


def test_calls_after_deletion_of_git_directory_are_rejected(sandbox, repository):
    sandbox.append_call(repository, "before_deletion")
    shutil.rmtree(repository / ".git")
    assert sandbox.get_stored_calls() == {"before_deletion"}
    sandbox.append_call(repository, "after_deletion")
    assert sandbox.get_stored_calls() == {"before_deletion"}


def test_recreated_clone_needs_on(sandbox, repository):
    (repository / "src").mkdir()
    sandbox.append_call(repository, "old_root")
    sandbox.append_call(repository / "src", "old_subdirectory")
    delete_clone(sandbox, repository)
    sandbox.wait_for_later_birth_time()
    sandbox.create_repository("acme")
    sandbox.append_call(repository, "before_on")
    old_calls = {"old_root", "old_subdirectory"}
    assert sandbox.get_stored_calls() == old_calls
    assert get_unmeasured_cause(sandbox, repository) == "remade"
    sandbox.run_cli("on", cwd=repository)
    sandbox.append_call(repository, "new_root")
    sandbox.append_call(repository / "src", "new_subdirectory")
    assert sandbox.get_stored_calls() == old_calls | {"new_root", "new_subdirectory"}


def test_recreated_clone_owns_recorded_subdirectory_of_deleted_clone(sandbox, repository):
    (repository / "src").mkdir()
    sandbox.append_call(repository / "src", "old_subdirectory")
    assert sandbox.get_stored_calls() == {"old_subdirectory"}
    delete_clone(sandbox, repository)
    sandbox.wait_for_later_birth_time()
    sandbox.run_cli("on", cwd=sandbox.create_repository("acme"))
    sandbox.append_call(repository, "new_root")
    sandbox.append_call(repository / "src", "new_subdirectory")
    assert sandbox.get_stored_calls() == {"old_subdirectory", "new_root", "new_subdirectory"}


def test_report_scope_includes_deleted_clones_of_repository(sandbox, repository):
    paths = {
        "first_clone": repository,
        "second_clone": create_second_clone(sandbox, repository),
        "other_repository": sandbox.create_repository("other"),
    }
    for name, path in paths.items():
        sandbox.run_cli("on", cwd=path)
        sandbox.append_call(path, name)
    shutil.rmtree(paths["second_clone"])
    own_calls = {"first_clone", "second_clone"}
    assert list(sandbox.get_calls_by("repository").values()) == [own_calls]
    all_calls = sandbox.get_calls_by("repository", "--all").values()
    assert sorted(all_calls, key=len) == [{"other_repository"}, own_calls]
