"""The parser state of a transcript: its directory, recent responses and cumulative usage."""

import os

from msgspec import Struct, field
from msgspec.structs import astuple, replace

from gitmeter.clients.claude_code.layout import AGENT_FILE_PREFIX, TRANSCRIPT_SUFFIX
from gitmeter.clients.claude_code.metadata import read_agent_metadata
from gitmeter.clients.claude_code.schema import ModelUsage, TranscriptLine
from gitmeter.clients.jsonl.parser import ParserState
from gitmeter.clients.jsonl.records import convert_to_epoch_ms, get_string
from gitmeter.core.escaping import replace_surrogates
from gitmeter.core.timestamps import MAX_TIMESTAMP
from gitmeter.model.sources import DirectoryVisit
from gitmeter.model.usage import CumulativeUsage, TokenCounts

SIDE_QUESTION_PREFIX = "aside_question"  # of the agent id of a /btw question


class OpenResponse(Struct, gc=False):
    """An agent's latest response, if it has neither a request id nor a unique message id."""

    key: int
    message_id: str
    has_tool_result: bool = False  # one has followed its latest line
    is_reported: bool = False  # an earlier batch has returned its call


class Baseline(Struct):
    """A transcript's opening cumulative usage, which includes all that a fork inherited."""

    start_time: int  # the `startTime` of its line
    counts_by_model: dict[str, TokenCounts]
    first_input_ms: int = 0  # of the first user line after the copied responses
    is_final: bool = False  # no more copied lines can follow


class TranscriptState(ParserState):
    path: bytes = b""  # a path need not be valid UTF-8
    default_session_id: str = ""  # from the file name
    agent_type: str | None = None
    is_side_question: bool = False
    directory: str = ""
    is_original: bool | None = None  # not a fork; None until a line shows which
    baseline: Baseline | None = None
    # Cumulative usages whose end is unknown, because no timestamped line has followed them.
    open_usages: list[CumulativeUsage] = field(default_factory=list)
    open_responses: dict[str, OpenResponse] = field(default_factory=dict)  # by `get_thread_id`
    unfinished_keys: dict[str, int] = field(default_factory=dict)  # no stop reason; by request id
    failed_request_id: str | None = None  # of the latest `api_error` line
    lead_session_ids: dict[str, str | None] = field(default_factory=dict)  # by team name
    is_tracking: bool = True  # `track_session` needs the next line, whatever its directory

    def can_be_rebuilt(self) -> bool:
        return not (self.open_responses or self.lead_session_ids)

    def prune_for_checkpoint(self) -> None:
        super().prune_for_checkpoint()
        self.unfinished_keys = {
            request_id: key
            for request_id, key in self.unfinished_keys.items()
            if key in self.entries
        }
        self.open_responses = {
            thread_id: replace(response, is_reported=True)
            for thread_id, response in self.open_responses.items()
            if response.key in self.entries
        }


def create_transcript_state(path: str) -> TranscriptState:
    stem = replace_surrogates(os.path.basename(path).removesuffix(TRANSCRIPT_SUFFIX))
    metadata = read_agent_metadata(path) if stem.startswith(AGENT_FILE_PREFIX) else None
    return TranscriptState(
        path=os.fsencode(path),
        default_session_id=stem,
        agent_type=get_string(metadata, "agentType"),
        is_side_question=SIDE_QUESTION_PREFIX in stem,
    )


def track_session(state: TranscriptState, line: TranscriptLine) -> None:
    """Update whether the session is a fork, the end of its open usages, and its directory."""
    if state.is_original is None:
        if line.type == "api-request":
            state.is_original, state.baseline = True, None
        elif line.type == "assistant" or line.subtype == "compact_boundary":
            state.is_original = False
    if state.baseline and not state.baseline.is_final:
        _track_copied_lines(state.baseline, line)
    if line.timestamp is not None:
        time_ms = convert_to_epoch_ms(line.timestamp)
        if state.open_usages:
            state.cumulative_usages += [replace(u, end_ms=time_ms) for u in state.open_usages]
            state.open_usages = []
        if line.cwd and line.cwd != state.directory:
            state.directory = line.cwd
            session_id = line.session_id or state.default_session_id
            state.visits.append(DirectoryVisit(session_id, line.cwd, time_ms))
    is_in_copied_lines = state.baseline is not None and not state.baseline.is_final
    state.is_tracking = state.is_original is None or is_in_copied_lines or bool(state.open_usages)


def _track_copied_lines(baseline: Baseline, line: TranscriptLine) -> None:
    """Find a time that is no later than the start of the fork's own work."""
    if line.type == "assistant":
        baseline.first_input_ms = 0
    elif line.type == "user" and line.timestamp and not baseline.first_input_ms:
        baseline.first_input_ms = convert_to_epoch_ms(line.timestamp)
    elif line.type in ("api-request", "cost-state"):
        baseline.is_final = True


def record_cumulative_usage(state: TranscriptState, line: TranscriptLine) -> None:
    """Record a `cost-state` line. A fork's counts only as far as it exceeds the baseline."""
    start_ms = line.start_time or 0
    if line.model_usage is None or not 0 < start_ms < MAX_TIMESTAMP:
        return
    counts_by_model = {model: _convert_usage(usage) for model, usage in line.model_usage.items()}
    if state.is_original is None:
        state.baseline = Baseline(start_ms, counts_by_model)
        return
    if not state.is_original:
        baseline = state.baseline
        if baseline is None or baseline.start_time != start_ms:
            return  # what it inherited is unknown
        start_ms = max(start_ms, baseline.first_input_ms)
        counts_by_model = _subtract_baseline(counts_by_model, baseline)
    if counts_by_model:
        session_id = line.session_id or state.default_session_id
        cumulative_usage = CumulativeUsage(session_id, start_ms, MAX_TIMESTAMP, counts_by_model)
        state.open_usages.append(cumulative_usage)
        state.cumulative_usages.append(cumulative_usage)
        state.is_tracking = True


def _subtract_baseline(
    counts_by_model: dict[str, TokenCounts], baseline: Baseline
) -> dict[str, TokenCounts]:
    """Return the increase of each model that has one."""
    increases = {}
    for model, counts in counts_by_model.items():
        difference = counts - baseline.counts_by_model.get(model, TokenCounts())
        if any(values := [max(0, value) for value in astuple(difference)]):
            increases[model] = TokenCounts(*values)
    return increases


def _convert_usage(usage: ModelUsage) -> TokenCounts:
    return TokenCounts(
        input=usage.input_tokens or 0,
        output=usage.output_tokens or 0,
        cache_read=usage.cache_read_input_tokens or 0,
        cache_write=usage.cache_creation_input_tokens or 0,
        cache_write_1h=usage.cache_creation_ephemeral_1h_input_tokens or 0,
        searches=usage.web_search_requests or 0,
    )
