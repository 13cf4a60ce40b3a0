"""A client that exists only in tests, and keeps all its sessions in one SQLite database."""

import os
import pkgutil
import sqlite3
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import gitmeter
from gitmeter.clients import registry
from gitmeter.clients.protocol import SourceError
from gitmeter.core.hashing import compute_digest
from gitmeter.model.calls import Call, CallContext, CallEntry
from gitmeter.model.segments import group_into_segments
from gitmeter.model.sessions import SessionDetail, ShellCommand, ToolCategory
from gitmeter.model.sources import Checkpoint, Source, SourceBatch
from gitmeter.operations import filters

SQLITE_HEADER = b"SQLite format 3\0"
SCHEMA = """CREATE TABLE IF NOT EXISTS messages (
    revision INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, session_id TEXT, directory TEXT,
    time_ms INTEGER, output INTEGER, command TEXT)"""


class DatabaseClient:
    """Implements the `Client` protocol. A checkpoint is the last `revision` that was read."""

    name = "database"
    display_name = "Database Client"
    parser_version = 1
    retention_days = None
    billing_note = None
    itemizes_compactions = True
    source_suffixes = (".db",)

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.path = sandbox.home / ".database-client" / "sessions.db"
        self.rows_per_batch = 100
        self.read_message_ids = []

    def write_message(self, cwd, message_id, output, session_id="ses_1", command=None):
        """Insert a message, or replace the one with `message_id` and give it a new revision."""
        self.path.parent.mkdir(exist_ok=True)
        values = (message_id, session_id, str(cwd), self.sandbox.get_time_ms(), output, command)
        with closing(sqlite3.connect(self.path, autocommit=True)) as database:
            database.execute(SCHEMA)
            database.execute("REPLACE INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)

    def append_call(self, cwd, name, **fields):
        self.write_message(cwd, name, self.sandbox.calls.register_call(name).output_count, **fields)

    def list_directories(self):
        return [str(self.path.parent)]

    def read_retention_days(self, directory):
        return None

    def list_sources(self, directory):
        return [self._build_source(path) for path in Path(directory).glob("*.db")]

    def list_active_sources(self, path):
        return None

    def identify_source(self, path):
        with open(path, "rb") as file:
            is_database = file.read(len(SQLITE_HEADER)) == SQLITE_HEADER
        return self._build_source(path) if is_database else None

    def read_source(self, source, checkpoint, max_bytes):
        revision = int(checkpoint.state) if checkpoint else 0
        statement = "SELECT * FROM messages WHERE revision > ? ORDER BY revision LIMIT ?"
        rows = self._query_rows(source, statement, revision, self.rows_per_batch)
        self.read_message_ids += [row["id"] for row in rows]
        if rows:
            revision = rows[-1]["revision"]
        return SourceBatch(
            entries=group_into_segments(map(self._build_entry, rows)),
            checkpoint=Checkpoint(state=b"%d" % revision),
            bytes_read=0,
            is_complete=len(rows) < self.rows_per_batch,
        )

    def find_sessions(self, sources, prefix):
        sources_by_session = {}
        for source in sources:
            if source.client == self.name:
                for row in self._query_rows(source, "SELECT DISTINCT session_id FROM messages"):
                    if row["session_id"].startswith(prefix):
                        sources_by_session.setdefault(row["session_id"], []).append(source)
        return sources_by_session

    def list_session_sources(self, source):
        return [source]

    def read_session_details(self, sources):
        details = {}
        for source in sources:
            for row in self._query_rows(source, "SELECT * FROM messages"):
                detail = details.setdefault(row["session_id"], SessionDetail(row["session_id"]))
                if row["command"]:
                    detail.commands.append(ShellCommand(row["command"]))
        return list(details.values())

    def classify_tool(self, tool_name):
        return ToolCategory.EDIT if tool_name == "shell" else ToolCategory.OTHER

    def get_current_session_id(self):
        return os.environ.get("DATABASE_CLIENT_SESSION_ID")

    def _build_source(self, path):
        stat = os.stat(path)
        with open(path, "rb") as file:  # a write within one clock tick changes only this counter
            change_counter = int.from_bytes(file.read(28)[24:])
        return Source(
            self.name,
            str(path),
            stat.st_size,
            stat.st_mtime_ns,
            stat.st_ino,
            companion_version=change_counter,
        )

    def _build_entry(self, row):
        context = CallContext(
            client=self.name,
            session_id=row["session_id"],
            directory=row["directory"],
            model="claude-opus-4-8",
        )
        call = Call(
            key=compute_digest(f"{self.name}:{row['id']}"),
            time_ms=row["time_ms"],
            input=0,
            output=row["output"],
            cache_read=0,
            cache_write=0,
            tool_names={row["id"]: "shell"} if row["command"] else {},
        )
        return CallEntry(context, call)

    def _query_rows(self, source, statement, *parameters):
        try:
            with closing(sqlite3.connect(f"file:{source.path}?mode=ro", uri=True)) as database:
                database.row_factory = sqlite3.Row
                return database.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise SourceError(str(error)) from None


def register_database_client(sandbox):
    """Add a `DatabaseClient` to the registry for the current test, and return it."""
    client = DatabaseClient(sandbox)
    monkeypatch = sandbox.monkeypatch
    client_names = registry.CLIENT_NAMES
    monkeypatch.setitem(registry._PACKAGES_BY_CLIENT_NAME, client.name, __name__)
    monkeypatch.setitem(sys.modules, f"{__name__}.client", SimpleNamespace(CLIENT=client))
    _import_product_modules()
    for name, module in list(sys.modules.items()):
        if name.startswith("gitmeter.") and vars(module).get("CLIENT_NAMES") == client_names:
            monkeypatch.setattr(module, "CLIENT_NAMES", (*client_names, client.name))
    monkeypatch.setitem(filters._CHOICES_BY_AXIS, "client", (*client_names, client.name))
    return client


def _import_product_modules():
    """Import now whatever might copy CLIENT_NAMES, so that no copy outlives the test."""
    for module in pkgutil.walk_packages(gitmeter.__path__, "gitmeter."):
        if module.name not in ("gitmeter.__main__", "gitmeter.hooks.launch"):
            import_module(module.name)
