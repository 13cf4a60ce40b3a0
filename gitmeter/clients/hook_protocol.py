"""What gitmeter needs from a client in order to run as its hook."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from gitmeter.model.hook_events import HookEvent, HookEventKind, HookReply

type JsonObject = dict[str, object]


class CommandFile(NamedTuple):
    """A file that makes the client accept /meter. gitmeter owns all of it."""

    path: str
    content: bytes
    marker: bytes  # in every version of `content`; a file without it is the user's


class DisablingSetting(NamedTuple):
    """A setting of the user's that keeps the client from running gitmeter's hooks."""

    path: str  # of the file, absolute
    assignment: str  # such as `disableAllHooks: true`


class OptionalClient(NamedTuple):
    """A client that gets hooks only if the user has one of its directories or its executable."""

    home_directories: tuple[str, ...]  # absolute
    executable_name: str
    trust_step: str  # what the user does before the client runs the hooks, as an imperative clause


class HookFiles(NamedTuple):
    """What to install in a worktree. Paths are relative to its root, with forward slashes."""

    settings_path: str  # a JSON file in the layout that `hook_settings` edits
    event_names: Mapping[HookEventKind, str]  # TOOL_BATCH is installed only for a --stop budget
    entry_fields: Mapping[HookEventKind, JsonObject]  # besides `type` and `command`
    client_option: str | None  # the command's `--client`
    # Takes the worktrees whose settings apply, the main one first.
    find_disabling_setting: Callable[[Sequence[str]], DisablingSetting | None]
    command_file: CommandFile | None = None
    has_status_line: bool = False
    covers_linked_worktrees: bool = False  # the main worktree's file does, if the user owns it
    optional_client: OptionalClient | None = None  # None if every user gets these hooks


class HookAdapter(Protocol):
    """Translates between a client's hooks and gitmeter's events.

    An adapter is imported before every prompt, so its module uses only light standard modules.
    """

    client: str  # the name of its Client

    def is_own_invocation(self, client_option: str | None, environment: Mapping[str, str]) -> bool:
        """Return True if this client started the hook. `client_option` is that of `--client`.

        A client may run the hooks that were installed for another. Adapters are asked in registry
        order, and the first that returns True is used.
        """

    def parse_event(self, payload: Mapping[str, str], environment: Mapping[str, str]) -> HookEvent:
        """Return the event for `payload`, which has the input's top-level string fields."""

    def format_reply(self, event: HookEvent, reply: HookReply) -> JsonObject:
        """Return the document to print, in a form that the client does not send to the model."""

    def get_hook_files(self) -> HookFiles | None:
        """Return the files to install, or None if gitmeter installs none for this client."""
