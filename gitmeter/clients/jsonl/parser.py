"""The interface between the JSONL reader and the parser of one format."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, NamedTuple

from msgspec import Struct, field

from gitmeter.model.calls import Call, CallContext, CallEntry, merge_duplicate_calls
from gitmeter.model.sources import DirectoryVisit
from gitmeter.model.usage import CumulativeUsage

RETAINED_CALL_COUNT = 3  # the latest calls stay in a checkpoint, as more of their lines may follow
MAX_SEARCHED_CALLS = 500  # the limit of a backward search through a source's calls


class ParserState(Struct, omit_defaults=True):
    """What has been parsed of one source. A subclass adds whatever else its parser must remember.

    A checkpoint stores the state by field name, after `prune_for_checkpoint`.
    """

    entries: dict[int, CallEntry[CallContext]] = field(default_factory=dict)  # by call key
    cumulative_usages: list[CumulativeUsage] = field(default_factory=list)
    visits: list[DirectoryVisit] = field(default_factory=list)
    malformed_line_count: int = 0  # lines that decode but lack a required field
    # Tool uses whose call has not been parsed yet.
    pending_tool_names: dict[str, str] = field(default_factory=dict)
    pending_failed_tool_ids: tuple[str, ...] = ()
    pending_search_count: int = 0  # the billed web searches among them
    has_pruned_calls: bool = False
    # Tool uses that failed after their call was out of reach. A second pass finds those calls.
    late_failed_tool_ids: set[str] = field(default_factory=set)
    sought_tool_ids: frozenset[str] = frozenset()  # in that pass: their calls are never pruned

    def add_call(self, context: CallContext, call: Call) -> Call:
        """Add `call`, and return it, or the result of merging it with an earlier duplicate."""
        entry = CallEntry(context, call)
        existing_entry = self.entries.setdefault(call.key, entry)
        if existing_entry is entry:
            return call
        merged_entry = self.entries[call.key] = merge_duplicate_calls(existing_entry, entry)
        return merged_entry.call

    def claim_pending_tools(self, call: Call) -> None:
        """Move the pending tool uses to `call`."""
        if self.pending_tool_names:
            call.tool_names |= self.pending_tool_names
            self.pending_tool_names.clear()
        if self.pending_failed_tool_ids:
            call.failed_tool_ids = _merge_ids(call.failed_tool_ids, *self.pending_failed_tool_ids)
            self.pending_failed_tool_ids = ()
        if self.pending_search_count:
            call.searches += self.pending_search_count
            self.pending_search_count = 0

    def mark_tool_failed(self, tool_id: str) -> None:
        """Record the failure of `tool_id`, which belongs to the latest call that has used it."""
        if tool_id in self.pending_tool_names:
            self.pending_failed_tool_ids = _merge_ids(self.pending_failed_tool_ids, tool_id)
            return
        limit = None if tool_id in self.sought_tool_ids else MAX_SEARCHED_CALLS
        for entry in islice(reversed(self.entries.values()), limit):
            if tool_id in entry.call.tool_names:
                entry.call.failed_tool_ids = _merge_ids(entry.call.failed_tool_ids, tool_id)
                return
        if self.has_pruned_calls or len(self.entries) > MAX_SEARCHED_CALLS:
            self.late_failed_tool_ids.add(tool_id)

    def list_entries(self) -> Iterable[CallEntry[CallContext]]:
        """Return the entries of the current batch."""
        return self.entries.values()

    def can_be_rebuilt(self) -> bool:
        """Return whether the source alone determines this state, so that it need not be stored."""
        return False

    def prune_for_checkpoint(self) -> None:
        """Keep only what later lines can change: the latest calls, and each agent's last call."""
        last_keys_by_agent: dict[object, int] = {}
        context = None
        for entry in islice(reversed(self.entries.values()), MAX_SEARCHED_CALLS):
            if entry.context is not context:
                context = entry.context
                last_keys_by_agent.setdefault((context.agent, context.agent_id), entry.call.key)
        latest_keys = islice(reversed(self.entries), RETAINED_CALL_COUNT)
        retained_keys = dict.fromkeys([*latest_keys, *last_keys_by_agent.values()])
        if self.sought_tool_ids:
            retained_keys |= {
                key: None
                for key, entry in reversed(self.entries.items())
                if not self.sought_tool_ids.isdisjoint(entry.call.tool_names)
            }
        if len(retained_keys) < len(self.entries):
            self.has_pruned_calls = True
            self.entries = {key: self.entries[key] for key in reversed(retained_keys)}
        self.cumulative_usages = []
        self.visits = []
        self.malformed_line_count = 0


def _merge_ids(ids: tuple[str, ...], *new_ids: str) -> tuple[str, ...]:
    return tuple(sorted({*ids, *new_ids}))


class JsonlFormat[S: ParserState, R](NamedTuple):
    """The schema and parser of one kind of JSONL file."""

    record_type: type[R]
    # Takes the file's path. If the result changes, the file is read again from its start.
    create_state: Callable[[str], S]
    parse_records: Callable[[S, list[R]], None]
    # An optimization: takes a stringzilla Str of whole lines, and returns lists of the lines that
    # `parse_records` could use. Each list is parsed before the next one is requested.
    prefilter: Callable[[S, Any], Iterable[list[Any]]] | None = None
