"""Codex rollouts. A call is six lines and about 14 KB."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generators.history import ClientFormat, HistoryGenerator, SessionPlan
from gitmeter.core.timestamps import format_iso_timestamp

MODEL = "gpt-5.5"
CALLS_PER_TURN = 12
UUID_LENGTH = 36


class ThreadGenerator:
    """Generates the lines of one thread, and keeps its cumulative usage."""

    def __init__(self, generator: HistoryGenerator, thread_id: str):
        self.generator = generator
        self.thread_id = thread_id
        self.turn_id = "turn"
        self.cumulative_usage: Counter[str] = Counter()

    def generate_metadata(self, branch: str, time_ms: int) -> str:
        payload = (
            f'"id":"{self.thread_id}","cwd":{self.generator.working_directory_json},'
            f'"source":"cli","git":{{"branch":"{branch}"}}'
        )
        return _format_line(time_ms, "session_meta", payload)

    def start_turn(self, time_ms: int) -> list[str]:
        self.turn_id = self.generator.generate_uuid()
        turn_field = f'"turn_id":"{self.turn_id}"'
        context = f'{turn_field},"cwd":{self.generator.working_directory_json},"model":"{MODEL}"'
        return [
            _format_line(time_ms, "event_msg", f'"type":"task_started",{turn_field}'),
            _format_line(time_ms, "turn_context", context),
        ]

    def generate_call(self, time_ms: int) -> Iterator[str]:
        generator = self.generator
        usage = _format_usage(self._generate_usage())
        cumulative_usage = _format_usage(self.cumulative_usage)
        call_id = f"call_{generator.generate_id()}"
        output = generator.generate_text(generator.sample_length(2800, 100_000) / 2)
        reasoning = generator.generate_text(generator.sample_length(1900, 9000))
        arguments = generator.generate_text(generator.sample_length(300, 4000))
        response_id = f"resp_{generator.generate_id()}"
        id_fields = f'"thread_id":"{self.thread_id}","turn_id":"{self.turn_id}"'
        yield _format_line(
            time_ms, "response_item", f'"type":"reasoning","encrypted_content":"{reasoning}"'
        )
        yield _format_line(
            time_ms,
            "response_item",
            f'"type":"function_call","name":"exec_command","call_id":"{call_id}",'
            f'"arguments":"{arguments}"',
        )
        yield _format_line(
            time_ms,
            "token_usage_record",
            f'{id_fields},"session_id":"{self.thread_id}","response_id":"{response_id}",'
            f'"model":"{MODEL}","usage":{usage},"turn_token_usage":{cumulative_usage},'
            f'"thread_token_usage":{cumulative_usage}',
        )
        yield _format_line(
            time_ms,
            "event_msg",
            f'"type":"item_completed",{id_fields},"item":{{"type":"CommandExecution",'
            f'"id":"{call_id}","status":"completed","aggregated_output":"{output}","exit_code":0}}',
        )
        yield _format_line(
            time_ms,
            "response_item",
            f'"type":"function_call_output","call_id":"{call_id}","output":"{output}"',
        )
        yield _format_line(
            time_ms,
            "event_msg",
            f'"type":"token_count","info":{{"total_token_usage":{cumulative_usage},'
            f'"last_token_usage":{usage}}}',
        )

    def _generate_usage(self) -> dict[str, int]:
        randint = self.generator.random.randint
        cached_tokens = randint(9000, 200_000)
        usage = {
            "input": cached_tokens + randint(100, 6000),  # Codex's input includes the cache
            "cached": cached_tokens,
            "output": randint(20, 1500),
        }
        self.cumulative_usage.update(usage)
        self.generator.call_count += 1
        self.generator.token_count += usage["input"] + usage["output"]
        return usage


def write_history(generator: HistoryGenerator, directory: Path, start_ms: int) -> None:
    for plan in generator.plan_sessions(start_ms):
        _write_rollout(generator, directory, plan)


def append_call(generator: HistoryGenerator, rollout_path: Path, time_ms: int) -> None:
    thread = ThreadGenerator(generator, thread_id=rollout_path.stem[-UUID_LENGTH:])
    with open(rollout_path, "a", encoding="utf-8") as rollout:
        rollout.writelines(thread.generate_call(time_ms))


def _write_rollout(generator: HistoryGenerator, directory: Path, plan: SessionPlan) -> None:
    thread = ThreadGenerator(generator, generator.generate_uuid())
    timestamp = format_iso_timestamp(plan.start_ms)
    day_directory = directory / "sessions" / timestamp[:10].replace("-", "/")
    day_directory.mkdir(parents=True, exist_ok=True)
    filename = f"rollout-{timestamp[:19].replace(':', '-')}-{thread.thread_id}.jsonl"
    with open(day_directory / filename, "w", encoding="utf-8") as rollout:
        rollout.write(thread.generate_metadata(plan.branch, plan.start_ms))
        for index in range(plan.call_count):
            time_ms = plan.start_ms + index * plan.call_interval_ms
            if index % CALLS_PER_TURN == 0:
                rollout.writelines(thread.start_turn(time_ms))
            rollout.writelines(thread.generate_call(time_ms))


def _format_line(time_ms: int, record_type: str, payload_fields: str) -> str:
    return (
        f'{{"timestamp":"{format_iso_timestamp(time_ms)}","type":"{record_type}",'
        f'"payload":{{{payload_fields}}}}}\n'
    )


def _format_usage(usage: dict[str, int]) -> str:
    return (
        f'{{"input_tokens":{usage["input"]},"cached_input_tokens":{usage["cached"]},'
        f'"cache_write_input_tokens":0,"output_tokens":{usage["output"]},'
        f'"reasoning_output_tokens":0,"total_tokens":{usage["input"] + usage["output"]}}}'
    )


CODEX = ClientFormat("codex", ".codex", "*.jsonl", write_history, append_call)
