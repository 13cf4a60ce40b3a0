"""A client's source, a checkpoint in it, and the result of reading and filtering it."""

from msgspec import Struct, field

from gitmeter.model.calls import Call, CallContext, ConsentedContext
from gitmeter.model.segments import SegmentEntry
from gitmeter.model.usage import ConsentedCumulativeUsage, CumulativeUsage


class Source(Struct, array_like=True, gc=False):
    """A file or database as it was when listed. It is read again when any field changes."""

    client: str
    path: str
    size: int
    modified_ns: int
    file_id: int  # the inode number
    is_secondary: bool = False  # not a session's main file; it is read after all main files
    companion_version: int = 0  # changes with other files that the result depends on
    session_id: str | None = None  # set by `Client.find_sessions`: read only this session's calls


class Checkpoint(Struct, array_like=True, gc=False):
    """Where the next read of a source resumes."""

    # Opaque outside the client. It is stored for unmeasured work too, so it must reveal nothing
    # to a reader who does not have the source.
    state: bytes
    consumed_bytes: int = 0  # of `Source.size`; it sizes the remaining work
    malformed_line_count: int = 0  # in the whole source so far


class DirectoryVisit(Struct, array_like=True, gc=False):
    """A session entered a working directory, whether or not it made a call there."""

    session_id: str
    directory: str
    time_ms: int


class SourceBatch(Struct, array_like=True):
    """What one read of a source produced."""

    entries: list[SegmentEntry[CallContext]]
    checkpoint: Checkpoint
    bytes_read: int
    is_complete: bool = True  # False if reading must continue from `checkpoint`
    repeated_keys: list[int] = field(default_factory=list)  # of calls in an earlier batch too
    cumulative_usages: list[CumulativeUsage] = field(default_factory=list)
    visits: list[DirectoryVisit] = field(default_factory=list)


class Deferral(Struct, gc=False):
    """The calls of a batch that cannot be judged yet, and when to read its source again."""

    first_ms_by_session: dict[str, int] = field(default_factory=dict)
    trigger_ids: set[int] = field(default_factory=set)


class FilterResult(Struct):
    """What a call filter accepted of one batch."""

    entries: list[SegmentEntry[ConsentedContext]] = field(default_factory=list)
    cumulative_usages: list[ConsentedCumulativeUsage] = field(default_factory=list)
    # Rejected calls, of which an earlier, partial version may have been stored.
    retracted_calls: list[Call] = field(default_factory=list)
    # The measured clone that the source belongs to: "" for none, and None if not yet known.
    clone_id: str | None = None
    deferral: Deferral | None = None
    is_blocked: bool = False  # a clone cannot be read, so the checkpoint must not advance
