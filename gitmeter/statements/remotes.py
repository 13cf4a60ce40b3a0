"""Fetching and pushing statement refs. This is the only module that lets git reach a network."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from typing import NamedTuple

from gitmeter.core.errors import GitmeterError, UsageError
from gitmeter.git.process import GitResult, read_git_output, run_git
from gitmeter.git.repository import Repository
from gitmeter.git.repository_id import normalize_remote_url
from gitmeter.statements import refs
from gitmeter.statements.refs import REF_PREFIX, STATEMENT_FILENAME
from gitmeter.statements.remote_records import (
    list_remote_records,
    load_remote_record,
    save_remote_record,
)

PROJECT_REMOTE_NAMES = ("origin", "upstream")
_FETCH_ATTEMPT_COUNT = 5
_MAX_REASON_LENGTH = 400
_FETCH_OPTIONS = (
    *("--quiet", "--refmap=", "--no-tags", "--no-prune", "--no-filter"),
    *("--no-recurse-submodules", "--no-write-fetch-head"),
)
# Git's messages for a ref that another process is changing, or has just changed.
_CONTENTION_PATTERN = rb"stale info|not our ref|cannot lock ref|failed to lock|failed to update ref"


class Remote(NamedTuple):
    git_directory: str  # the common directory
    working_directory: str  # where git runs, for relative paths and hooks
    name: str  # as git takes it: a name, a path or a URL
    label: str  # for messages, without credentials
    address: str  # where a push goes, without credentials
    push_source: str  # what to fetch from in order to see what a push would replace
    is_project: bool  # it is this project's own repository, not one that collects statements


class PushFailure(NamedTuple):
    error: GitmeterError
    is_contention: bool


def select_remote_name(git_directory: str) -> str:
    """Return the remote to push statements to: origin, unless only others exist."""
    names = read_git_output(git_directory, "remote").split()
    return names[0] if names and "origin" not in names else "origin"


def resolve_remote(repository: Repository, name: str | None) -> Remote:
    git_directory = repository.common_directory
    directory = repository.worktree_root or repository.git_directory
    names = read_git_output(git_directory, "remote").split()
    if name is None and not names:
        raise GitmeterError(
            "This clone has no remote. Add one with `git remote add origin URL`, "
            "or give REMOTE as a URL."
        )
    name = select_remote_name(git_directory) if name is None else name
    if name in names:
        fetch_url, push_url = (
            read_git_output(git_directory, "remote", "get-url", *options, "--", name).strip()
            for options in ((), ("--push",))
        )
        address = normalize_remote_url(push_url, directory)
        is_same = address == normalize_remote_url(fetch_url, directory)
        is_project = name in PROJECT_REMOTE_NAMES or len(names) == 1
        return Remote(
            git_directory, directory, name, name, address, name if is_same else push_url, is_project
        )
    if name.startswith("-") or not (re.search("[:/]", name) or os.path.exists(name)):
        choices = f"one of {', '.join(names)}, " if names else ""
        raise UsageError(f'Invalid REMOTE "{name}": expected {choices}a path or a URL.')
    address = normalize_remote_url(name, os.getcwd())
    name = os.path.abspath(name) if os.path.exists(name) else name
    return Remote(git_directory, directory, name, address, address, name, False)


def fetch_statements(remote: Remote) -> dict[str, str]:
    """Fetch refs/meter/*, delete those that have left the remote, and return their commit ids."""
    remote_refs = _list_remote_refs(remote, remote.name, REF_PREFIX + "*")
    local_refs = refs.list_refs(remote.git_directory, REF_PREFIX)
    if not remote_refs.items() <= local_refs.items():
        _fetch_refs(remote, remote.name, REF_PREFIX + "*")
        local_refs = refs.list_refs(remote.git_directory, REF_PREFIX)
    commit_ids_by_ref = {ref: local_refs[ref] for ref in remote_refs if ref in local_refs}
    _fetch_missing_blobs(remote, commit_ids_by_ref.values())
    record = load_remote_record(remote.git_directory, remote.label)
    deleted_refs = set(record.refs) - remote_refs.keys()
    record.refs, record.is_project = sorted(remote_refs), remote.is_project
    save_remote_record(remote.git_directory, remote.label, record)
    for other_record in list_remote_records(remote.git_directory):
        deleted_refs -= set(other_record.refs)
    for ref in deleted_refs:
        refs.delete_ref(remote.git_directory, ref)
    return commit_ids_by_ref


def fetch_own_ref(remote: Remote, ref: str) -> str | None:
    """Fetch `ref` from where it is pushed, and return its commit id, or None if it is absent."""
    if ref not in _list_remote_refs(remote, remote.push_source, ref):
        return None
    _fetch_refs(remote, remote.push_source, ref)
    commit_id = refs.list_refs(remote.git_directory, ref)[ref]
    _fetch_missing_blobs(remote, [commit_id])
    return commit_id


def push_statement(
    remote: Remote, ref: str, commit_id: str, expected_id: str | None
) -> PushFailure | None:
    """Push `commit_id` to `ref`, only if the remote's `ref` is still `expected_id`."""
    result = _run_network_git(
        remote,
        *(("-c", f"remote.{remote.name}.mirror=false") if remote.name == remote.label else ()),
        *("push", "--no-follow-tags", "--recurse-submodules=no"),
        f"--force-with-lease={ref}:{expected_id or ''}",
        *("--", remote.name, f"{commit_id}:{ref}"),
    )
    if result.returncode == 0:
        return None
    remedy = _describe_push_remedy(remote, result)
    error = GitmeterError(
        f"Cannot push {ref} to {remote.label}: {_extract_reason(result)}. {remedy}"
    )
    return PushFailure(error, bool(re.search(_CONTENTION_PATTERN, result.stderr)))


def _describe_push_remedy(remote: Remote, result: GitResult) -> str:
    name = shlex.quote(remote.name) if remote.name == remote.label else "URL"
    # Git prints no status of the ref if a local hook ends the push.
    if b"failed to push" in result.stderr and not re.search(rb"(?m)^ ! \[", result.stderr):
        path_arguments = ("rev-parse", "--git-path", "hooks/pre-push")
        hook_path = read_git_output(remote.git_directory, *path_arguments).rstrip("\n")
        if os.path.isfile(os.path.join(remote.working_directory, hook_path)):
            return (
                f"Make this clone's pre-push hook accept {REF_PREFIX}*, or skip it once with "
                f"`git -c core.hooksPath=/dev/null meter sync {name}`."
            )
    return (
        f"Get write access to {REF_PREFIX}* there and run `git meter sync` again, name another "
        "REMOTE, or send the file of `git meter export -o FILE`."
    )


def _list_remote_refs(remote: Remote, source: str, pattern: str) -> dict[str, str]:
    result = _run_network_git(remote, "ls-remote", "--refs", "--", source, pattern)
    if result.returncode:
        raise _build_fetch_error(remote, result)
    entries = (
        line.split("\t") for line in result.stdout.decode(errors="replace").split("\n") if line
    )
    return {ref: commit_id for commit_id, ref in entries if ref.startswith(REF_PREFIX)}


def _fetch_refs(remote: Remote, source: str, pattern: str) -> None:
    refspec = f"+{pattern}:{pattern}"
    for _ in range(_FETCH_ATTEMPT_COUNT):
        result = _run_network_git(remote, "fetch", *_FETCH_OPTIONS, "--", source, refspec)
        if result.returncode == 0:
            return
        if not re.search(_CONTENTION_PATTERN, result.stderr):
            break
    raise _build_fetch_error(remote, result)


def _fetch_missing_blobs(remote: Remote, commit_ids: Iterable[str]) -> None:
    """Make a partial clone download the statements that an earlier `git fetch` left out."""
    if names := "".join(f"{commit_id}:{STATEMENT_FILENAME}\n" for commit_id in commit_ids):
        result = _run_network_git(remote, "cat-file", "--batch-check", stdin=names.encode())
        if result.returncode or b"fatal:" in result.stderr:
            raise _build_fetch_error(remote, result)


def _build_fetch_error(remote: Remote, result: GitResult) -> GitmeterError:
    command = shlex.join(["git", "ls-remote", remote.name]) if remote.name == remote.label else ""
    return GitmeterError(
        f"Cannot fetch from {remote.label}: {_extract_reason(result)}. Check the address, the "
        f"network and your credentials with `{command or 'git ls-remote URL'}`, then sync again."
    )


def _extract_reason(result: GitResult) -> str:
    """Return the lines of git's standard error that give a cause, without credentials."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", result.stderr.decode(errors="replace"))
    text = re.sub(r"(?m)^ ! \[(?:remote )?rejected\].*?\((.*)\)$", r"\1", text)
    text = re.sub(
        r"(?m)^(To |hint: |error: failed to push|Please make sure|and the repo).*", "", text
    )
    lines = (
        re.sub(r"^(remote: ?)?((fatal|error|warning): )?", "", line).strip().rstrip(".")
        for line in text.splitlines()
    )
    reason = "; ".join(dict.fromkeys(filter(None, lines)))
    return reason[:_MAX_REASON_LENGTH] or "git or its pre-push hook failed without a message"


def _run_network_git(remote: Remote, *args: str, stdin: bytes = b"") -> GitResult:
    """In CI or without a terminal, git fails instead of prompting for credentials."""
    environment = {}
    if os.environ.get("CI") or not (sys.stdin and sys.stdin.isatty()):
        environment = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
        if "SSH_ASKPASS" not in os.environ:  # ssh would open /dev/tty
            environment |= {"SSH_ASKPASS": "false", "SSH_ASKPASS_REQUIRE": "force"}
    arguments = ("-C", remote.working_directory, *args)
    return run_git(*arguments, stdin=stdin, environment=environment, allow_network=True)
