"""The sources of one running session are a subset of the full listing."""

import time

from gitmeter.clients.registry import get_client
from tests.support.transcripts import SESSION_2, append_to_file


def test_transcript_comes_with_its_subagents_only(sandbox):
    client, path = get_client("claude-code"), sandbox.get_transcript_path()
    assert client.list_active_sources(str(path)) is None
    sandbox.append_call("/x")
    for suffix in (".jsonl", ".meta.json"):
        append_to_file(path.with_suffix("") / f"subagents/agent-a{suffix}", "{}")
    expected = client.list_sources(str(sandbox.claude_directory))
    sandbox.append_call("/x", session=SESSION_2)
    assert client.list_active_sources(str(path)) == expected


def test_rollout_comes_with_the_newer_ones_of_today(sandbox):
    directory = sandbox.codex_directory / "sessions" / time.strftime("%Y/%m/%d")
    names = ["00-00-01-b", "00-00-02-b", "00-00-02-a", "00-00-03-a"]
    paths = [directory / f"rollout-2027-01-31T{name}.jsonl" for name in names]
    for path in paths:
        append_to_file(path, "{}")
    sources = get_client("codex").list_active_sources(str(paths[1]))
    assert sorted(source.path for source in sources) == sorted(map(str, paths[1:]))
