"""An OpenCode database. A call is one message and about four parts, 13 KB in all."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks.generators.history import ClientFormat, HistoryGenerator
from benchmarks.generators.tool_uses import CALLS_PER_TURN, ToolUse, generate_tool_uses

MODEL = "claude-sonnet-4-5"
SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE session (
    id text PRIMARY KEY, parent_id text, directory text NOT NULL, title text NOT NULL,
    time_created integer NOT NULL);
CREATE TABLE message (
    id text PRIMARY KEY, session_id text NOT NULL, time_created integer NOT NULL,
    time_updated integer NOT NULL, data text NOT NULL);
CREATE TABLE part (
    id text PRIMARY KEY, message_id text NOT NULL, session_id text NOT NULL,
    time_created integer NOT NULL, time_updated integer NOT NULL, data text NOT NULL);
CREATE INDEX session_parent_idx ON session (parent_id);
CREATE INDEX message_session_time_created_id_idx ON message (session_id, time_created, id);
CREATE INDEX part_message_id_id_idx ON part (message_id, id);
CREATE INDEX part_session_idx ON part (session_id);
"""


class SessionWriter:
    def __init__(self, generator: HistoryGenerator, database: sqlite3.Connection, start_ms: int):
        self.generator = generator
        self.database = database
        self.session_id = self._generate_id("ses")
        directory = json.loads(generator.working_directory_json)
        values = self.session_id, directory, start_ms
        database.execute("INSERT INTO session VALUES (?, NULL, ?, 'Work', ?)", values)

    def write_prompt(self, time_ms: int) -> None:
        text = self.generator.generate_text(self.generator.sample_length(200, 4000))
        message = f'{{"role":"user","time":{{"created":{time_ms}}},"agent":"build"}}'
        self._write_message(time_ms, message, [f'{{"type":"text","text":"{text}"}}'])

    def write_call(self, time_ms: int) -> None:
        generator, directory = self.generator, self.generator.working_directory_json
        reasoning = generator.generate_text(generator.sample_length(1900, 9000))
        tokens = self._generate_tokens()
        message = (
            f'{{"parentID":"{self._generate_id("msg")}","role":"assistant","mode":"build",'
            f'"agent":"build","path":{{"cwd":{directory},"root":{directory}}},"cost":0.0153606,'
            f'"tokens":{tokens},"modelID":"{MODEL}","providerID":"anthropic",'
            f'"time":{{"created":{time_ms},"completed":{time_ms + 900}}},"finish":"tool-calls"}}'
        )
        snapshot = f'"snapshot":"{generator.generate_id():0>40}"'
        period = f'"time":{{"start":{time_ms},"end":{time_ms + 900}}}'
        parts = [
            f'{{{snapshot},"type":"step-start"}}',
            f'{{"type":"reasoning","text":"{reasoning}",{period}}}',
            *(_format_tool_part(use, period) for use in generate_tool_uses(generator)),
            f'{{"reason":"tool-calls",{snapshot},"type":"step-finish","tokens":{tokens}}}',
        ]
        self._write_message(time_ms, message, parts)

    def _write_message(self, time_ms: int, message: str, parts: list[str]) -> None:
        message_id = self._generate_id("msg")
        common_values = self.session_id, time_ms, time_ms
        self.database.execute(
            "INSERT INTO message VALUES (?, ?, ?, ?, ?)", (message_id, *common_values, message)
        )
        self.database.executemany(
            "INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)",
            [(self._generate_id("prt"), message_id, *common_values, part) for part in parts],
        )

    def _generate_id(self, prefix: str) -> str:
        """Like OpenCode's, the ids ascend in the order of writing and have a random suffix."""
        return f"{prefix}_{self.database.total_changes:012x}{self.generator.generate_id()[:14]}"

    def _generate_tokens(self) -> str:
        randint = self.generator.random.randint
        uncached, output = randint(1, 50), randint(20, 1500)
        cache_read, cache_write = randint(9000, 160_000), randint(100, 6000)
        total = uncached + output + cache_read + cache_write
        self.generator.call_count += 1
        self.generator.token_count += total
        return (
            f'{{"total":{total},"input":{uncached},"output":{output},"reasoning":0,'
            f'"cache":{{"write":{cache_write},"read":{cache_read}}}}}'
        )


def _format_tool_part(use: ToolUse, period: str) -> str:
    name, key = ("bash", "command") if use.is_shell else ("read", "filePath")
    status, metadata = "completed", f'"preview":"{use.output}"'
    if use.is_shell:
        metadata = f'"output":"{use.output}","exit":{use.has_failed:d}'
    title = use.argument if use.is_shell else "src/app.py"
    result = (
        f'"output":"{use.output}","metadata":{{{metadata},"truncated":false}},"title":"{title}"'
    )
    if use.has_failed and not use.is_shell:
        status, result = "error", '"error":"File not found"'
    return (
        f'{{"type":"tool","tool":"{name}","callID":"{use.id}","state":{{"status":"{status}",'
        f'"input":{{"{key}":"{use.argument}"}},{result},{period}}}}}'
    )


def write_history(generator: HistoryGenerator, directory: Path, start_ms: int) -> None:
    directory.mkdir(parents=True)
    with closing(sqlite3.connect(directory / "opencode.db")) as database:
        database.executescript(f"{SCHEMA} PRAGMA synchronous = OFF;")
        for plan in generator.plan_sessions(start_ms):
            with database:
                session = SessionWriter(generator, database, plan.start_ms)
                for index in range(plan.call_count):
                    time_ms = plan.start_ms + index * plan.call_interval_ms
                    if index % CALLS_PER_TURN == 0:
                        session.write_prompt(time_ms)
                    session.write_call(time_ms)


def append_call(generator: HistoryGenerator, path: Path, time_ms: int) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        SessionWriter(generator, database, time_ms).write_call(time_ms)


OPENCODE = ClientFormat(
    "opencode", ".local/share/opencode", "opencode.db", write_history, append_call
)
