"""Claude Code transcripts.

A call is four to five lines and about 15 KB: two assistant lines (median 1.2 KB, 99th percentile
8 KB), a user line for each of its 1.1 tool uses (median 1.9 KB, 99th percentile 73 KB, at most
3 MB) and the client's metadata.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generators.history import ClientFormat, HistoryGenerator, SessionPlan
from gitmeter.core.timestamps import format_iso_timestamp

TOOLS = ["Read"] * 6 + ["Bash"] * 6 + ["Edit"] * 4 + ["Grep", "Grep", "Glob", "Write", "Agent"]
MODELS = ["claude-opus-5-6"] * 3 + ["claude-sonnet-4-6", "claude-sonnet-4-5-20250929"]
ASSISTANT_ENVELOPE_LENGTH = 900
TOOL_RESULT_ENVELOPE_LENGTH = 550
TITLE_MODEL = "claude-haiku-4-5"
TITLE_USAGE = {
    "inputTokens": 300,
    "outputTokens": 12,
    "cacheReadInputTokens": 0,
    "cacheCreationInputTokens": 0,
}


class SessionGenerator:
    """Generates the lines of one session, and keeps its cumulative usage."""

    def __init__(self, generator: HistoryGenerator, session_id: str, branch: str, model: str):
        self.generator = generator
        self.session_id = session_id
        self.branch = branch
        self.model = model
        self.usage_by_model: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def generate_call(self, time_ms: int, agent_id: str | None = None) -> Iterator[str]:
        generator = self.generator
        usage = self._generate_usage()
        sidechain = f'true,"agentId":"{agent_id}"' if agent_id else "false"
        prefix = f'{{"parentUuid":"{generator.generate_uuid()}","isSidechain":{sidechain}'
        message_id, request_id = generator.generate_id(), generator.generate_id()
        [tool_count] = generator.random.choices((0, 1, 2), weights=(1, 7, 2))
        tool_names = {
            generator.generate_id(): generator.random.choice(TOOLS) for _ in range(tool_count)
        }
        blocks = self._generate_content_blocks(tool_names)
        yield (
            f'{{"type":"api-request","sessionId":"{self.session_id}",'
            f'"id":"{generator.generate_uuid()}","timestamp":"{format_iso_timestamp(time_ms)}",'
            f'"params":{{"model":"{self.model}","note":"{generator.generate_text(900)}"}}}}\n'
        )
        for offset_ms, block in enumerate(blocks, start=1):
            yield (
                f'{prefix},"message":{{"model":"{self.model}","id":"msg_01{message_id}",'
                f'"type":"message","role":"assistant","content":[{block}],'
                f'"stop_reason":"tool_use","usage":{usage}}},"requestId":"req_01{request_id}",'
                f'"requestedModel":"{self.model}","type":"assistant",'
                + self._generate_suffix(time_ms + offset_ms)
            )
        for tool_id in tool_names:
            result = self._generate_tool_result(tool_id)
            yield f"{prefix},{result},{self._generate_suffix(time_ms + 5)}"
        if generator.random.random() < 0.4:
            content = generator.generate_text(generator.sample_length(4500, 40_000))
            yield (
                f'{prefix},"attachment":{{"type":"file","content":"{content}"}},'
                f'"type":"attachment",{self._generate_suffix(time_ms + 6)}'
            )

    def generate_cost_state(self, start_ms: int) -> str:
        """Return the session's final totals, which include a title call that no line shows."""
        self._add_usage(TITLE_MODEL, TITLE_USAGE)
        record = {
            "type": "cost-state",
            "sessionId": self.session_id,
            "startTime": start_ms,
            "modelUsage": self.usage_by_model,
        }
        return json.dumps(record, separators=(",", ":")) + "\n"

    def _add_usage(self, model: str, usage: dict[str, int]) -> None:
        self.usage_by_model[model].update(usage)
        self.generator.token_count += sum(usage.values())

    def _generate_usage(self) -> str:
        randint = self.generator.random.randint
        input_tokens, output_tokens = randint(1, 9), randint(20, 1500)
        cache_read, cache_write = randint(9000, 210_000), randint(100, 6000)
        usage = {
            "inputTokens": input_tokens,
            "outputTokens": output_tokens,
            "cacheReadInputTokens": cache_read,
            "cacheCreationInputTokens": cache_write,
        }
        self._add_usage(self.model, usage)
        self.generator.call_count += 1
        return (
            f'{{"input_tokens":{input_tokens},"cache_creation_input_tokens":{cache_write},'
            f'"cache_read_input_tokens":{cache_read},"output_tokens":{output_tokens},'
            '"server_tool_use":{"web_search_requests":0,"web_fetch_requests":0},'
            '"service_tier":"standard",'
            f'"cache_creation":{{"ephemeral_1h_input_tokens":{cache_write},'
            '"ephemeral_5m_input_tokens":0},"inference_geo":"","iterations":[],"speed":"standard"}'
        )

    def _generate_assistant_text(self) -> str:
        line_length = self.generator.sample_length(1200, 8000)
        return self.generator.generate_text(line_length - ASSISTANT_ENVELOPE_LENGTH)

    def _generate_content_blocks(self, tool_names: dict[str, str]) -> list[str]:
        blocks = [
            f'{{"type":"tool_use","id":"toolu_01{tool_id}","name":"{name}",'
            f'"input":{{"text":"{self._generate_assistant_text()}"}}}}'
            for tool_id, name in tool_names.items()
        ]
        if not blocks or self.generator.random.random() < 0.89:
            blocks.insert(0, f'{{"type":"text","text":"{self._generate_assistant_text()}"}}')
        return blocks

    def _generate_tool_result(self, tool_id: str) -> str:
        line_length = self.generator.sample_length(1900, 73_000)
        output = self.generator.generate_text((line_length - TOOL_RESULT_ENVELOPE_LENGTH) / 2)
        is_error = self.generator.random.random() < 0.04
        return (
            f'"type":"user","message":{{"role":"user","content":[{{"tool_use_id":'
            f'"toolu_01{tool_id}","type":"tool_result","content":"{output}",'
            f'"is_error":{"true" if is_error else "false"}}}]}},'
            f'"toolUseResult":{{"stdout":"{output}","stderr":""}}'
        )

    def _generate_suffix(self, time_ms: int) -> str:
        return (
            f'"uuid":"{self.generator.generate_uuid()}",'
            f'"timestamp":"{format_iso_timestamp(time_ms)}","userType":"external",'
            f'"entrypoint":"cli","cwd":{self.generator.working_directory_json},'
            f'"sessionId":"{self.session_id}","version":"2.1.358","gitBranch":"{self.branch}"}}\n'
        )


def write_history(generator: HistoryGenerator, directory: Path, start_ms: int) -> None:
    project_directory = directory / "projects" / "-bench"
    project_directory.mkdir(parents=True, exist_ok=True)
    for plan in generator.plan_sessions(start_ms):
        _write_session(generator, project_directory, plan)


def append_call(generator: HistoryGenerator, transcript_path: Path, time_ms: int) -> None:
    session = SessionGenerator(generator, transcript_path.stem, "feat/0", MODELS[0])
    with open(transcript_path, "a", encoding="utf-8") as transcript:
        transcript.writelines(session.generate_call(time_ms))


def _write_session(generator: HistoryGenerator, project_directory: Path, plan: SessionPlan) -> None:
    session_id = generator.generate_uuid()
    session = SessionGenerator(generator, session_id, plan.branch, generator.random.choice(MODELS))
    end_ms = plan.start_ms + plan.call_count * plan.call_interval_ms
    call_times_ms = range(plan.start_ms, end_ms, plan.call_interval_ms)
    with open(project_directory / f"{session_id}.jsonl", "w", encoding="utf-8") as transcript:
        while call_times_ms:
            transcript.writelines(session.generate_call(call_times_ms[0]))
            call_times_ms = call_times_ms[1:]
            if generator.shape.has_subagents and call_times_ms and generator.random.random() < 0.01:
                call_count = _write_subagent(session, project_directory, call_times_ms)
                call_times_ms = call_times_ms[call_count:]
        transcript.write(session.generate_cost_state(plan.start_ms))


def _write_subagent(
    session: SessionGenerator, project_directory: Path, call_times_ms: range
) -> int:
    """Write a sub-agent that makes the first few of `call_times_ms`, and return how many."""
    generator = session.generator
    agent_id = generator.generate_id()
    path = project_directory / session.session_id / "subagents" / f"agent-{agent_id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    agent_type = generator.random.choice(["Explore", "general-purpose"])
    path.with_suffix(".meta.json").write_text(json.dumps({"agentType": agent_type}))
    call_count = min(len(call_times_ms), generator.random.randint(5, 60))
    with open(path, "w", encoding="utf-8") as transcript:
        for time_ms in call_times_ms[:call_count]:
            transcript.writelines(session.generate_call(time_ms, agent_id))
    return call_count


CLAUDE_CODE = ClientFormat("claude", ".claude", "*.jsonl", write_history, append_call)
