"""A session's TODO list. Copilot has no tool for it: the model runs SQL on a table.

The table keeps only the latest state, and a deleted item is lost. So the statements are replayed
in an in-memory database, which can reach no file and is limited in time and size.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import count

from gitmeter.model.sessions import TodoItem

MAX_PAGE_COUNT = 4096
MAX_VALUE_BYTES = 100_000
MAX_TODO_COUNT = 1000
INSTRUCTIONS_PER_CHECK = 10_000
MAX_CHECK_COUNT = 1000  # for all statements of a session
_SCHEMA = f"""
PRAGMA temp_store = MEMORY;
PRAGMA max_page_count = {MAX_PAGE_COUNT};
CREATE TABLE todos (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT, status TEXT DEFAULT 'pending',
    created_at TEXT, updated_at TEXT);
CREATE TABLE todo_deps (todo_id TEXT, depends_on TEXT, PRIMARY KEY (todo_id, depends_on));
"""
_ALLOWED_ACTIONS = frozenset(
    {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_DELETE}
    | {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_TRANSACTION}
    | {sqlite3.SQLITE_CREATE_TABLE, sqlite3.SQLITE_CREATE_INDEX, sqlite3.SQLITE_ALTER_TABLE}
)


def replay_todo_queries(queries: Iterable[str]) -> dict[str, TodoItem]:
    """Return each item that `queries` create, by title, with its last status."""
    todos: dict[str, TodoItem] = {}
    titles_by_id: dict[object, str] = {}
    with closing(_open_database()) as database:
        for query in queries:
            with suppress(sqlite3.Error, ValueError, MemoryError):
                database.executescript(query)
            previous_titles, titles_by_id = titles_by_id, {}
            for todo_id, title, status in _list_rows(database):
                if previous_titles.get(todo_id, title) != title:  # the item was renamed
                    todos.pop(previous_titles[todo_id], None)
                titles_by_id[todo_id] = title
                todos[title] = TodoItem(title, "completed" if status == "done" else status)
    return todos


def _open_database() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", autocommit=True)
    database.executescript(_SCHEMA)
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    database.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_OK if action in _ALLOWED_ACTIONS else sqlite3.SQLITE_DENY
    )
    check_numbers = count()
    database.set_progress_handler(
        lambda: next(check_numbers) > MAX_CHECK_COUNT, INSTRUCTIONS_PER_CHECK
    )
    return database


def _list_rows(database: sqlite3.Connection) -> list[tuple[object, str, str]]:
    statement = """SELECT id, CAST(title AS TEXT), CAST(ifnull(status, 'pending') AS TEXT)
        FROM todos LIMIT ?"""
    try:
        return database.execute(statement, [MAX_TODO_COUNT]).fetchall()
    except sqlite3.Error:
        return []
