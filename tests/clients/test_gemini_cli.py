"""The rules of Gemini CLI's files that the recordings do not show."""

import json
import os
import shutil
from hashlib import sha256

import pytest

from gitmeter.clients.registry import get_client
from tests.support.recordings import install_recording
from tests.support.transcripts import (
    SESSION_1,
    SESSION_2,
    append_to_file,
    encode_line,
    format_timestamp,
)

MODEL = "gemini-2.5-pro"


class Chat:
    """One session's file, in a project that is registered for `cwd`."""

    def __init__(self, sandbox, cwd, session=SESSION_1, home=".gemini", project="acme"):
        self.sandbox = sandbox
        self.project_directory = sandbox.home / home / "tmp" / project
        self.path = self.project_directory / f"chats/session-2027-01-06T06-51-{session[:8]}.jsonl"
        self.document_path = self.path.with_suffix(".json")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        (self.project_directory / ".project_root").write_text(str(cwd))
        start_time = format_timestamp(sandbox.get_time_ms())
        self.header = {"sessionId": session, "projectHash": "0" * 64, "startTime": start_time}

    def build_message(self, name, **fields):
        output = self.sandbox.calls.register_call(name).output_count
        timestamp = format_timestamp(self.sandbox.get_time_ms())
        tokens = {"input": 30, "output": output, "cached": 20, "thoughts": 0, "tool": 0}
        message = {"id": name, "timestamp": timestamp, "type": "gemini", "content": ""}
        return message | {"tokens": tokens, "model": MODEL} | fields

    def append_records(self, *records):
        header = [] if self.path.exists() else [self.header]
        append_to_file(self.path, "".join(map(encode_line, [*header, *records])))

    def append_call(self, name, **fields):
        message = self.build_message(name, **fields)
        self.append_records(message)
        return message

    def write_document(self, *messages):
        self.document_path.write_text(json.dumps(self.header | {"messages": messages}, indent=2))


@pytest.fixture
def chat(sandbox, repository):
    return Chat(sandbox, repository)


def build_tool_call(name, output="", **arguments):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {"name": name, "args": arguments, "status": "success", "result": result}


def test_counters_exclude_cache_and_include_thoughts_and_tool_prompts(sandbox, chat):
    chat.append_call("a", tokens={"input": 30, "output": 4, "cached": 20, "thoughts": 3, "tool": 5})
    totals = sandbox.get_stored_totals()
    counts = [totals[name] for name in ("input", "output", "cache_read", "cache_write")]
    assert (counts, totals["incomplete"]) == ([15, 7, 20, 0], 0)


def test_document_and_its_resumed_copy_count_once(sandbox, chat):
    first, second = chat.build_message("first"), chat.build_message("second")
    chat.write_document(first)
    assert sandbox.get_stored_calls() == {"first"}
    chat.write_document(first, second)
    assert sandbox.run_json("scan", chat.document_path)["totals"]["calls"] == 2
    chat.append_records(first, second, chat.build_message("resumed"))
    assert sandbox.get_stored_calls() == {"first", "second", "resumed"}
    assert sandbox.run_json("scan", sandbox.home / ".gemini")["totals"]["calls"] == 3
    assert [s["calls"] for s in sandbox.run_json("show", SESSION_1[:12])["sessions"]] == [3]


def test_document_rewritten_after_the_listing_is_left_for_the_next_ingest(sandbox, chat):
    first = chat.build_message("first")
    chat.write_document(first)
    client = get_client("gemini-cli")
    [source] = client.list_sources(str(sandbox.home / ".gemini"))
    chat.write_document(first, chat.build_message("late"))
    batch = client.read_source(source, None, 10**6)
    assert (batch.entries, batch.checkpoint.malformed_line_count) == ([], 0)


def test_assigned_message_list_counts_and_removed_messages_stay(sandbox, chat):
    first = chat.append_call("first")
    chat.append_records({"$set": {"messages": [first, chat.build_message("listed")]}})
    chat.append_records({"$rewindTo": "first"}, {"$patch": {"removeIds": ["first", "listed"]}})
    assert sandbox.get_stored_calls() == {"first", "listed"}
    chat.path.unlink()
    assert sandbox.get_stored_calls() == {"first", "listed"}


def test_calls_in_the_backup_of_an_unreadable_session_count_once(sandbox, chat):
    chat.append_call("rewound")
    kept = chat.append_call("kept")
    chat.path.rename(f"{chat.path}.unreadable-1799218288982")
    chat.append_records(kept)
    assert sandbox.get_stored_calls() == {"rewound", "kept"}
    assert sandbox.get_stored_totals()["calls"] == 2


def test_reply_without_a_model_has_the_previous_one_across_ingests(sandbox, chat):
    chat.append_call("first", model="gemini-2.5-flash")
    sandbox.run_cli("ingest")
    chat.append_call("empty", model=None)
    assert sandbox.get_calls_by("model") == {"gemini-2.5-flash": {"first", "empty"}}


def test_import_brings_in_no_call_of_an_unmeasured_clone(sandbox, repository):
    original = Chat(sandbox, sandbox.create_repository("other"), project="other")
    message = original.append_call("unmeasured")
    imported = Chat(sandbox, repository, SESSION_2)
    imported.append_records(message, imported.build_message("own"))
    assert sandbox.get_stored_calls() == {"own"}
    assert sandbox.run_json("scan", imported.path)["totals"]["calls"] == 2


@pytest.mark.parametrize(
    ("home", "environment"),
    [(".cache/.gemini", {}), ("moved/.gemini", {"GEMINI_CLI_HOME": "~/moved"})],
)
def test_other_roots_are_read(sandbox, repository, monkeypatch, home, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    Chat(sandbox, repository, home=home).append_call("call")
    assert sandbox.get_stored_calls() == {"call"}


def test_migrated_project_directory_counts_once(sandbox, repository, chat):
    chat.append_call("old")
    hashed_directory = chat.project_directory.with_name(sha256(bytes(repository)).hexdigest())
    shutil.copytree(chat.path.parent, hashed_directory / "chats")
    chat.append_call("new")
    assert sandbox.get_stored_calls() == {"old", "new"}
    assert sandbox.run_json("scan", sandbox.home / ".gemini")["totals"]["calls"] == 2


@pytest.mark.parametrize("is_hashed", [False, True])
def test_registry_names_the_directory_of_a_project_without_a_marker(sandbox, repository, is_hashed):
    project = sha256(bytes(repository)).hexdigest() if is_hashed else "acme"
    chat = Chat(sandbox, repository, project=project)
    (chat.project_directory / ".project_root").unlink()
    chat.append_call("call")
    assert sandbox.get_stored_calls() == set()
    registry = {"projects": {"/elsewhere": "elsewhere", str(repository): "acme"}}
    (sandbox.home / ".gemini/projects.json").write_text(json.dumps(registry))
    assert sandbox.get_stored_calls() == {"call"}


@pytest.mark.parametrize("is_linked", [False, True])
def test_project_hash_names_the_worktree_of_an_unregistered_project(sandbox, repository, is_linked):
    root = sandbox.root / "linked" if is_linked else repository
    if is_linked:
        sandbox.run_git("worktree", "add", "-b", "feat", root)
    sandbox.advance_clock()
    other_root = sandbox.create_repository("other")
    other, own = Chat(sandbox, other_root, project="other"), Chat(sandbox, root, SESSION_2)
    imported = other.build_message("imported", timestamp=other.header["startTime"])
    own.header["startTime"] = format_timestamp(sandbox.get_time_ms() + 1)
    sandbox.advance_clock()
    for chat, directory in ((other, other_root), (own, root)):
        chat.header["projectHash"] = sha256(bytes(directory)).hexdigest()
        (chat.project_directory / ".project_root").unlink()
    other.append_call("unmeasured")
    own.append_records(imported, own.build_message("measured"))
    sandbox.run_cli("ingest")
    own.append_call("appended")
    sandbox.run_cli("off")
    own.append_call("after off")
    assert sandbox.get_calls_by("branch") == {
        "feat" if is_linked else "main": {"measured", "appended"}
    }


def test_subagent_gets_its_type_when_the_parent_call_ends(sandbox, repository):
    directory = install_recording(sandbox, "gemini/subagents", repository)
    [parent_path] = directory.glob("tmp/*/chats/*.jsonl")
    content = parent_path.read_bytes()
    offset = content.rindex(b"\n", 0, content.index(b'"agentId"')) + 1
    parent_path.write_bytes(content[:offset])
    assert set(sandbox.get_output_by("agent-type")) == {None}
    append_to_file(parent_path, content[offset:])
    assert set(sandbox.get_output_by("agent-type")) == {None, "generalist"}
    assert sandbox.get_stored_totals()["calls"] == 8


def test_active_sources_are_the_listed_sources_of_one_session(sandbox, repository):
    directory = install_recording(sandbox, "gemini/subagents", repository)
    [path] = directory.glob("tmp/*/chats/*.jsonl")
    client = get_client("gemini-cli")
    expected = sorted(client.list_sources(str(directory)), key=repr)
    Chat(sandbox, repository).append_call("other")
    assert sorted(client.list_active_sources(str(path)), key=repr) == expected


@pytest.mark.parametrize(
    ("output", "expected_error_count"),
    [
        ("Output: x\nExit Code: 2\nProcess Group PGID: 7", 1),
        ("Output: x\nExit Code: 1\nError: (none)\nExit Code: 0\nSignal: (none)", 0),
        ("Output: x\nExit Code: 1\n" + "more\n" * 100 + "Process Group PGID: 7", 0),
    ],
)
def test_only_the_final_exit_code_fails_a_command(sandbox, chat, output, expected_error_count):
    chat.append_call("a", toolCalls=[build_tool_call("run_shell_command", output, command="make")])
    assert sandbox.run_json("tools")["totals"]["tool_errors"] == expected_error_count


def test_call_after_a_line_that_is_truncated_in_a_long_result_counts(sandbox, chat):
    tool_call = {"renderOutputAsMarkdown": True} | build_tool_call("read_file", "x" * 9000)
    tool_call = dict(sorted(tool_call.items(), key=lambda item: item[0].startswith("re")))
    first = chat.append_call("first", toolCalls=[tool_call])
    append_to_file(chat.path, encode_line(first)[:-100])
    chat.append_call("second", toolCalls=[{"name": "glob"}])
    assert sandbox.get_stored_calls() == {"first", "second"}
    assert sandbox.run_json("tools")["totals"]["tool_calls"] == {"read_file": 1, "glob": 1}


def test_tracker_tasks_are_todos(sandbox, chat):
    create = build_tool_call("tracker_create_task", "Created task a1b2c3: Fix", title="Fix")
    update = build_tool_call("tracker_update_task", id="a1b2c3", status="closed")
    chat.append_call("a", toolCalls=[create, update])
    [session] = sandbox.run_json("show", chat.path)["sessions"]
    assert session["todos"] == [{"content": "Fix", "status": "completed"}]


def test_scan_of_the_home_does_not_open_credentials(sandbox, chat, monkeypatch):
    chat.append_call("call")
    (sandbox.home / ".gemini/oauth_creds.json").write_text("{}")
    opened_names, original_open = [], open

    def record_open(path, *args, **options):
        opened_names.append(os.path.basename(str(path)))
        return original_open(path, *args, **options)

    monkeypatch.setattr("builtins.open", record_open)
    assert sandbox.run_json("scan", sandbox.home / ".gemini")["totals"]["calls"] == 1
    assert ".project_root" in opened_names
    assert "oauth_creds.json" not in opened_names
