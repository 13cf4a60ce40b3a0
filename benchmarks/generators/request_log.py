"""A proxy's request log, in which every request repeats its session's messages."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generators.history import HistoryGenerator, HistoryShape
from gitmeter.core.timestamps import format_iso_timestamp

START_MS = 1_790_000_000_000
REQUESTS_PER_SESSION = 100


def write_request_log(path: Path, min_size_bytes: int, seed: int) -> None:
    generator = HistoryGenerator(seed, HistoryShape(call_count=0), Path("/"))
    with open(path, "w", encoding="utf-8") as log_file:
        while log_file.tell() < min_size_bytes:
            log_file.writelines(_generate_session(generator))


def _generate_session(generator: HistoryGenerator) -> Iterator[str]:
    session_id = generator.generate_uuid()
    messages = ['{"role":"user","content":"Fix the tests."}']
    for _ in range(REQUESTS_PER_SESSION):
        timestamp = format_iso_timestamp(START_MS + generator.call_count)
        usage = json.dumps({"input_tokens": len(messages), "output_tokens": 9})
        yield (
            f'{{"timestamp":"{timestamp}","method":"POST","path":"v1/messages",'
            f'"headers":{{"X-Claude-Code-Session-Id":"{session_id}"}},'
            f'"body":{{"system":"You are an agent.","tools":[{{"name":"Read"}}],'
            f'"messages":[{",".join(messages)}]}},'
            f'"response":{{"body":{{"id":"msg_{generator.generate_id()}",'
            f'"model":"claude-opus-5-6","usage":{usage}}}}}}}\n'
        )
        generator.call_count += 1
        tool_id = generator.generate_id()
        output = generator.generate_text(generator.sample_length(1900, 73_000))
        messages += [
            f'{{"role":"assistant","content":[{{"type":"tool_use","id":"{tool_id}",'
            f'"name":"Read","input":{{"file_path":"/src/{tool_id}.py"}}}}]}}',
            f'{{"role":"user","content":[{{"type":"tool_result","tool_use_id":"{tool_id}",'
            f'"content":"{output}"}}]}}',
        ]
