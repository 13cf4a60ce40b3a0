"""The names and locations of Gemini CLI's files.

A session is `tmp/PROJECT/chats/session-*.jsonl`, and its sub-agents are `chats/SESSION_ID/*.jsonl`.
"""

import os

CLIENT_NAME = "gemini-cli"
DOCUMENT_SUFFIX = ".json"  # older clients rewrite one document instead of appending lines
SESSION_SUFFIXES = (".jsonl", DOCUMENT_SUFFIX)
BACKUP_INFIX = ".jsonl.unreadable-"  # of a file that the client failed to load, and wrote anew
SESSION_PREFIX = "session-"
SHORT_ID_LENGTH = 8  # a session's file name ends with this much of its id
CHATS_DIRECTORY_NAME = "chats"
PROJECT_ROOT_FILENAME = ".project_root"
REGISTRY_FILENAME = "projects.json"


def list_home_directories() -> list[str]:
    """GEMINI_CLI_HOME replaces the user's home directory. The macOS sandbox uses `.cache` in it."""
    user_directories = filter(None, ("~", os.getenv("GEMINI_CLI_HOME")))
    paths = (
        os.path.abspath(os.path.join(os.path.expanduser(user_directory), *names))
        for user_directory in user_directories
        for names in ((".gemini",), (".cache", ".gemini"))
    )
    return list(dict.fromkeys(paths))


def has_session_name(path: str) -> bool:
    return path.endswith(SESSION_SUFFIXES) or BACKUP_INFIX in os.path.basename(path)


def get_parent_session_id(path: str) -> str | None:
    """Return the session that started the sub-agent of `path`, or None for any other file."""
    chats_directory, name = os.path.split(os.path.dirname(os.path.abspath(path)))
    is_nested = os.path.basename(chats_directory) == CHATS_DIRECTORY_NAME
    return name if is_nested and not os.path.basename(path).startswith(SESSION_PREFIX) else None


def get_chats_directory(path: str) -> str:
    directory = os.path.dirname(os.path.abspath(path))
    return os.path.dirname(directory) if get_parent_session_id(path) else directory


def get_registry_path(project_directory: str) -> str:
    return os.path.join(os.path.dirname(os.path.dirname(project_directory)), REGISTRY_FILENAME)


def get_short_session_id(path: str) -> str:
    return os.path.splitext(path)[0][-SHORT_ID_LENGTH:]


def list_parent_paths(subagent_path: str, parent_session_id: str) -> list[str]:
    """Return the files beside the directory of `subagent_path` that are named for its parent."""
    directory = get_chats_directory(subagent_path)
    suffixes = tuple(parent_session_id[:SHORT_ID_LENGTH] + suffix for suffix in SESSION_SUFFIXES)
    names = sorted(name for name in os.listdir(directory) if name.endswith(suffixes))
    return [os.path.join(directory, name) for name in names]
