"""The user's own status line, which gitmeter's replaces. This runs on every refresh."""

import os

from gitmeter.clients.hook_status_line import find_user_status_line
from gitmeter.git.dot_git import find_worktree
from gitmeter.model.status_lines import StatusLineInput, UserStatusLine

_OWN_COMMANDS = (["git", "meter", "statusline"], ["git-meter", "statusline"])


def load_user_status_line(status_input: StatusLineInput) -> UserStatusLine | None:
    """Return the status line from the current settings, or None if the user has none."""
    start_directory = status_input.start_directory
    status_line = find_user_status_line(
        start_directory, _list_local_settings_directories(start_directory), os.environ
    )
    return None if status_line and status_line.command.split() in _OWN_COMMANDS else status_line


def _list_local_settings_directories(start_directory: str) -> list[str]:
    """Return the main worktree, the current one and `start_directory`, by rising precedence."""
    directories = [os.path.realpath(start_directory)]
    if worktree := find_worktree(start_directory):
        root = directories[0]
        while not os.path.lexists(os.path.join(root, ".git")) and root != os.path.dirname(root):
            root = os.path.dirname(root)
        parent, name = os.path.split(worktree.common_directory)
        directories[:0] = [parent, root] if name == ".git" else [root]
    return list(dict.fromkeys(directories))
