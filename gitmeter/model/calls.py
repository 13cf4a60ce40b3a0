"""A billed call, its context, and the rule that merges duplicates of it."""

from msgspec import Struct, field
from msgspec.structs import replace

from gitmeter.core.intervals import Interval
from gitmeter.model.agents import AgentKind

# The `message_id` of a call whose counters are an equal share of a total, and so not its own.
AVERAGED_MESSAGE_ID = "averaged"


class CallAttributes(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What consecutive calls of one thread have in common."""

    client: str
    session_id: str
    branch: str | None = None
    model: str | None = None
    requested_model: str | None = None
    agent: AgentKind = AgentKind.MAIN
    agent_type: str | None = None
    agent_id: str | None = None  # None in the main thread, and where the client records none
    lead_session_id: str | None = None  # the session whose declarations this one inherits
    speed: str | None = None
    inference_region: str | None = None
    # A provisional call counts only while no other call of the session has its `message_id`.
    # It also loses to a duplicate that is not provisional, as a fork's copy does to its original.
    is_provisional: bool = False
    # These two are instructions to the writer, which stores neither with the context.
    is_interrupted: bool = False  # the stream failed, so the client's cumulative usage omits it
    is_retraction: bool = False  # not a call: remove a stored one with this key, time and session


class RecordedRepository(Struct, frozen=True, gc=False):
    """What a client saw of the repository in a session's first directory. It is never stored."""

    origin_url: str | None
    commit_id: str | None


class CallContext(CallAttributes, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A context as a client reports it, before the consent filter."""

    directory: str
    directory_sha256: str | None = None  # set if the client has recorded only this of `directory`
    initial_branch: str | None = None  # the session's first branch, where calls record none
    initial_branch_ms: int | None = None  # when it was checked out in `directory`, if known
    recorded_repository: RecordedRepository | None = None  # valid with `initial_branch_ms`
    # Set if the counts are a share of a total over this period, which consent must cover whole.
    total_period: Interval | None = None


class ConsentedContext(CallAttributes, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A context that has passed a filter. The ledger accepts no other kind."""

    clone_id: str
    worktree_id: str | None = None  # set only for calls on a detached HEAD


class Call(Struct, omit_defaults=True, gc=False):
    """One billed model call. A counter is None if it is unknown."""

    key: int  # a digest of something that all duplicates of the call share
    time_ms: int
    input: int | None  # excludes cache reads and writes
    output: int | None  # includes reasoning
    cache_read: int | None
    cache_write: int | None
    cache_write_1h: int = 0  # the part of `cache_write` with a one-hour lifetime
    searches: int = 0
    message_id: str = ""  # in a provisional call: any number of ids, separated by spaces
    tool_names: dict[str, str] = field(default_factory=dict)  # by tool use id
    failed_tool_ids: tuple[str, ...] = ()  # sorted

    @property
    def prompt_tokens(self) -> int:
        return (self.input or 0) + (self.cache_read or 0) + (self.cache_write or 0)

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + (self.output or 0)

    def clear_counters(self) -> None:
        """Make the token counters unknown."""
        self.input = self.output = self.cache_read = self.cache_write = None


class CallEntry[C: CallAttributes](Struct, gc=False):
    context: C
    call: Call


def grant_context(
    context: CallContext, clone_id: str, branch: str | None, worktree_id: str | None = None
) -> ConsentedContext:
    """Replace the directory of `context` with `clone_id`. Only a call filter may call this."""
    return ConsentedContext(
        clone_id=clone_id,
        worktree_id=worktree_id,
        client=context.client,
        session_id=context.session_id,
        branch=branch,
        model=context.model,
        requested_model=context.requested_model,
        agent=context.agent,
        agent_type=context.agent_type,
        agent_id=context.agent_id,
        lead_session_id=context.lead_session_id,
        speed=context.speed,
        inference_region=context.inference_region,
        is_provisional=context.is_provisional,
        is_interrupted=context.is_interrupted,
        is_retraction=context.is_retraction,
    )


def merge_duplicate_calls[C: CallAttributes](
    first: CallEntry[C], second: CallEntry[C]
) -> CallEntry[C]:
    """Return the better of two duplicates, with the tool uses of both. `first` wins a tie."""
    is_second_better = _rank_duplicate(second) < _rank_duplicate(first)
    winner, loser = (second, first) if is_second_better else (first, second)
    call, duplicate = winner.call, loser.call
    failed_tool_ids = call.failed_tool_ids
    if duplicate.failed_tool_ids:
        failed_tool_ids = tuple(sorted({*failed_tool_ids, *duplicate.failed_tool_ids}))
    message_id = call.message_id
    if winner.context.is_provisional and loser.context.is_provisional:
        message_id = merge_message_ids(message_id, duplicate.message_id)
    merged_call = replace(
        call,
        searches=max(call.searches, duplicate.searches),
        message_id=message_id,
        tool_names=duplicate.tool_names | call.tool_names,
        failed_tool_ids=failed_tool_ids,
    )
    return CallEntry(_fill_unknown_attributes(winner.context, loser.context), merged_call)


def merge_message_ids(first: str, second: str) -> str:
    """Return the union of two values of a provisional call's `message_id`."""
    return " ".join(dict.fromkeys([*first.split(), *second.split()]))


def _rank_duplicate[C: CallAttributes](
    entry: CallEntry[C],
) -> tuple[int, bool, bool, int, str, bool]:
    """Return a sort key: largest total, not provisional, main thread, earliest, lowest session."""
    context, call = entry.context, entry.call
    return (
        -call.total_tokens,
        context.is_provisional,
        context.agent is AgentKind.SUBAGENT,
        call.time_ms,
        context.session_id,
        context.agent is AgentKind.MAIN,  # a later line can reclassify a call as a compaction
    )


def _fill_unknown_attributes[C: CallAttributes](context: C, duplicate: C) -> C:
    if context is duplicate or context.agent is not duplicate.agent:
        return context
    is_same_session = context.session_id == duplicate.session_id
    return replace(
        context,
        agent_type=context.agent_type or duplicate.agent_type,
        agent_id=context.agent_id or duplicate.agent_id,
        is_interrupted=context.is_interrupted or duplicate.is_interrupted,
        lead_session_id=context.lead_session_id
        or (duplicate.lead_session_id if is_same_session else None),
    )
