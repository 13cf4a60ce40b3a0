"""Gemini CLI sessions. A call is written three times, and with its tool result is about 20 KB."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generators.history import ClientFormat, HistoryGenerator
from benchmarks.generators.tool_uses import ToolUse, generate_tool_uses
from gitmeter.core.timestamps import format_iso_timestamp

MODEL = "gemini-2.5-pro"


def write_history(generator: HistoryGenerator, directory: Path, start_ms: int) -> None:
    project_directory = directory / "tmp" / "repo"
    (project_directory / "chats").mkdir(parents=True)
    (project_directory / ".project_root").write_text(json.loads(generator.working_directory_json))
    for plan in generator.plan_sessions(start_ms):
        session_id, start_time = generator.generate_uuid(), format_iso_timestamp(start_ms)
        minute = format_iso_timestamp(plan.start_ms)[:16].replace(":", "-")
        path = project_directory / "chats" / f"session-{minute}-{session_id[:8]}.jsonl"
        with open(path, "w", encoding="utf-8") as file:
            file.write(
                f'{{"sessionId":"{session_id}","projectHash":"{"0" * 64}",'
                f'"startTime":"{start_time}","lastUpdated":"{start_time}","kind":"main"}}\n'
            )
            for index in range(plan.call_count):
                time_ms = plan.start_ms + index * plan.call_interval_ms
                file.writelines(_generate_call(generator, time_ms))


def append_call(generator: HistoryGenerator, path: Path, time_ms: int) -> None:
    with open(path, "a", encoding="utf-8") as file:
        file.writelines(_generate_call(generator, time_ms))


def _generate_call(generator: HistoryGenerator, time_ms: int) -> Iterator[str]:
    timestamp = format_iso_timestamp(time_ms)
    thought = generator.generate_text(generator.sample_length(500, 3000))
    message = (
        f'{{"id":"{generator.generate_uuid()}","timestamp":"{timestamp}","type":"gemini",'
        f'"content":"","thoughts":[{{"subject":"Plan","description":"{thought}"}}],'
        f'"tokens":{_generate_tokens(generator)},"model":"{MODEL}"'
    )
    update = f'{{"$set":{{"lastUpdated":"{timestamp}"}}}}\n'
    yield f"{message}}}\n"
    yield update
    if tool_uses := generate_tool_uses(generator):
        for is_finished in (False, True):
            tool_calls = (_format_tool_call(use, timestamp, is_finished) for use in tool_uses)
            yield f'{message},"toolCalls":[{",".join(tool_calls)}]}}\n'
        content = ",".join(map(_format_response, tool_uses))
    else:
        content = f'{{"text":"{generator.generate_text(generator.sample_length(200, 4000))}"}}'
    yield (
        f'{{"id":"{generator.generate_uuid()}","timestamp":"{timestamp}","type":"user",'
        f'"content":[{content}]}}\n'
    )
    yield update


def _format_tool_call(use: ToolUse, timestamp: str, is_finished: bool) -> str:
    status, result = "scheduled", ""
    if is_finished:
        status = "error" if use.has_failed and not use.is_shell else "success"
        result = f',"result":[{_format_response(use)}],"resultDisplay":"{use.output}"'
    key = "command" if use.is_shell else "file_path"
    return (
        f'{{{_format_identity(use)},"args":{{"{key}":"{use.argument}"}},"status":"{status}",'
        f'"timestamp":"{timestamp}","displayName":"Tool","description":"Run a tool",'
        f'"renderOutputAsMarkdown":{"false" if use.is_shell else "true"}{result}}}'
    )


def _format_response(use: ToolUse) -> str:
    output = use.output
    if use.is_shell:
        exit_code = "\\nExit Code: 1" if use.has_failed else ""
        output = f"Output: {output}{exit_code}\\nProcess Group PGID: 4779"
    return f'{{"functionResponse":{{{_format_identity(use)},"response":{{"output":"{output}"}}}}}}'


def _format_identity(use: ToolUse) -> str:
    return f'"id":"{use.id}","name":"{"run_shell_command" if use.is_shell else "read_file"}"'


def _generate_tokens(generator: HistoryGenerator) -> str:
    randint = generator.random.randint
    cached = randint(9000, 180_000)
    prompt, output, thoughts = cached + randint(100, 6000), randint(20, 1000), randint(0, 500)
    total = prompt + output + thoughts
    generator.call_count += 1
    generator.token_count += total
    return (
        f'{{"input":{prompt},"output":{output},"cached":{cached},"thoughts":{thoughts},'
        f'"tool":0,"total":{total}}}'
    )


GEMINI_CLI = ClientFormat("gemini", ".gemini", "*.jsonl", write_history, append_call)
