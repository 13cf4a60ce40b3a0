"""Copilot CLI sessions. A call is about six events and 15 KB."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generators.history import ClientFormat, HistoryGenerator
from benchmarks.generators.tool_uses import CALLS_PER_TURN, ToolUse, generate_tool_uses
from gitmeter.core.timestamps import format_iso_timestamp

MODEL = "claude-sonnet-4.5"
# The fields of a usage record that say nothing about its counts.
_USAGE_METADATA = (
    '"cost":0.0,"duration":22,"timeToFirstTokenMs":19.643282,"outputTtftMs":19.653518,'
    '"interTokenLatencyMs":0.0713,"initiator":"agent","interactionType":"conversation-agent",'
    '"isByok":true,"byokKind":"local_user","modelProvider":"anthropic","providerType":"anthropic",'
    '"isAuto":false,"maxPromptTokens":168000,"maxOutputTokens":32000,"transport":"http",'
    '"requestBodyBytes":48394,"requestBodyWireBytes":48394,"requestBodyEncoding":"identity",'
    '"rte":false,"apiEndpoint":"/v1/messages","aiCreditsStatus":"unavailable",'
    '"availableToolCount":17,"toolTokenCount":6335,"customToolCallCount":0,'
    '"unmatchedToolResultCount":0,"orphanToolCallCount":0,"frontierSource":"reported_writes",'
    '"cacheDetailsReported":true,"numToolCalls":1,"toolCounts":{"bash":1},"finishReason":"stop",'
    '"contentFilterTriggered":false,"modelDisplayName":"claude-sonnet-4.5","accounting":{'
    '"sourceSessionId":"00000000-0000-4000-8000-000000000000","sequence":1,"usageId":"msg_001"}'
)
_TOOL_TELEMETRY = (
    '"toolTelemetry":{"properties":{"customTimeout":"false","executionMode":"sync",'
    '"detached":"false","sandboxApplied":"false","sandboxOptOutRequested":"false"},'
    '"metrics":{"commandTimeout":30000.0,"context_token_limit":168000.0,'
    '"context_current_tokens":12512.0,"large_output_threshold_bytes":20480.0,'
    '"result_token_count":60}}'
)


class EventGenerator:
    """Generates the events of one session, and keeps its running totals."""

    def __init__(self, generator: HistoryGenerator):
        self.generator = generator
        self.totals: Counter[str] = Counter()

    def format_event(self, time_ms: int, event_type: str, data_fields: str) -> str:
        event_id = self.generator.generate_uuid()
        return (
            f'{{"type":"{event_type}","data":{{{data_fields}}},"id":"{event_id}",'
            f'"timestamp":"{format_iso_timestamp(time_ms)}","parentId":"{event_id}"}}\n'
        )

    def format_prompt(self, time_ms: int) -> str:
        text = self.generator.generate_text(self.generator.sample_length(200, 4000))
        fields = f'"content":"{text}","transformedContent":"{text}","delivery":"idle"'
        return self.format_event(time_ms, "user.message", fields)

    def generate_call(self, time_ms: int) -> Iterator[str]:
        generator = self.generator
        call_id, message_id = (
            f'"apiCallId":"msg_{generator.generate_id()}"',
            generator.generate_uuid(),
        )
        turn = f'"interactionId":"{message_id}","turnId":"0"'
        reasoning = generator.generate_text(generator.sample_length(1900, 9000))
        tool_uses = generate_tool_uses(generator)
        requests = ",".join(
            f'{{{_format_request(use, "name")},"type":"function"}}' for use in tool_uses
        )
        usage = f'"model":"{MODEL}",{self._generate_counts()},{call_id},{_USAGE_METADATA}'
        reply = (
            f'"messageId":"{message_id}","originatingMessageId":"{message_id}","model":"{MODEL}",'
            f'"content":"","toolRequests":[{requests}],{turn},"reasoningOpaque":"{reasoning}",'
            f'"rte":false,{call_id}'
        )
        yield self.format_event(time_ms, "assistant.turn_start", turn)
        yield self.format_event(time_ms, "session.usage_record", f'"usage":{{{usage}}}')
        yield self.format_event(time_ms, "assistant.message", reply)
        for use in tool_uses:
            request = f'{_format_request(use, "toolName")},"turnId":"0","model":"{MODEL}"'
            result = (
                f'"toolCallId":"{use.id}","model":"{MODEL}",{turn},"rte":false,'
                f"{_format_result(use)},{_TOOL_TELEMETRY}"
            )
            yield self.format_event(time_ms, "tool.execution_start", request)
            yield self.format_event(time_ms, "tool.execution_complete", result)
        yield self.format_event(time_ms, "assistant.turn_end", '"turnId":"0"')

    def format_shutdown(self, time_ms: int, call_count: int) -> str:
        metrics = f'"requests":{{"count":{call_count}}},"usage":{{{_format_counts(self.totals)}}}'
        fields = f'"shutdownType":"routine","modelMetrics":{{"{MODEL}":{{{metrics}}}}}'
        return self.format_event(time_ms, "session.shutdown", fields)

    def _generate_counts(self) -> str:
        randint = self.generator.random.randint
        cache_read, cache_write = randint(9000, 160_000), randint(100, 6000)
        counts = {
            "inputTokens": cache_read + cache_write + randint(1, 50),  # it includes the cache
            "outputTokens": randint(20, 1500),
            "cacheReadTokens": cache_read,
            "cacheWriteTokens": cache_write,
        }
        self.totals.update(counts)
        self.generator.call_count += 1
        self.generator.token_count += counts["inputTokens"] + counts["outputTokens"]
        return _format_counts(counts)


def write_history(generator: HistoryGenerator, directory: Path, start_ms: int) -> None:
    for plan in generator.plan_sessions(start_ms):
        session_id, events = generator.generate_uuid(), EventGenerator(generator)
        path = directory / "session-state" / session_id / "events.jsonl"
        path.parent.mkdir(parents=True)
        start_fields = (
            f'"sessionId":"{session_id}","startTime":"{format_iso_timestamp(start_ms)}",'
            f'"context":{{"cwd":{generator.working_directory_json},"branch":"{plan.branch}"}}'
        )
        with open(path, "w", encoding="utf-8") as file:
            file.write(events.format_event(plan.start_ms, "session.start", start_fields))
            for index in range(plan.call_count):
                time_ms = plan.start_ms + index * plan.call_interval_ms
                if index % CALLS_PER_TURN == 0:
                    file.write(events.format_prompt(time_ms))
                file.writelines(events.generate_call(time_ms))
            file.write(events.format_shutdown(time_ms, plan.call_count))


def append_call(generator: HistoryGenerator, path: Path, time_ms: int) -> None:
    with open(path, "a", encoding="utf-8") as file:
        file.writelines(EventGenerator(generator).generate_call(time_ms))


def _format_request(use: ToolUse, name_key: str) -> str:
    name, key = ("bash", "command") if use.is_shell else ("view", "path")
    return f'"toolCallId":"{use.id}","{name_key}":"{name}","arguments":{{"{key}":"{use.argument}"}}'


def _format_result(use: ToolUse) -> str:
    if use.has_failed and not use.is_shell:
        return '"success":false,"error":{"message":"Path does not exist","code":"failure"}'
    execution = f'"shellExecution":{{"exitCode":{use.has_failed:d}}},' if use.is_shell else ""
    contents = f'"content":"{use.output}","detailedContent":"{use.output}"'
    return f'{execution}"success":true,"result":{{{contents}}}'


def _format_counts(counts: dict[str, int]) -> str:
    return ",".join(f'"{name}":{count}' for name, count in counts.items())


COPILOT_CLI = ClientFormat("copilot", ".copilot", "events.jsonl", write_history, append_call)
