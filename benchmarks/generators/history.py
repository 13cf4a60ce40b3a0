"""What the generators of all clients share: random ids, text and sessions."""

import json
import math
import random
import uuid
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from gitmeter.core.timestamps import DAY_MS

WORDS = """def return self import from class if else for in value name result error type the a of to
is_valid total items config path user message content request = == ( ) { } [ ] , : . ->
"text" "id" 0 1 42 None True assert test data index é →""".split()
CORPUS_LINE_COUNT = 60_000
MIN_TEXT_LENGTH = 20
MAX_TEXT_LENGTH = 3e6
MAX_CALL_INTERVAL_MS = 20_000
P99_Z_SCORE = 2.326


class HistoryShape(NamedTuple):
    call_count: int
    calls_per_session: float = 200
    text_scale: float = 1.0  # multiplies the length of all text
    day_count: int = 70
    branch_count: int = 40
    has_subagents: bool = True


class SessionPlan(NamedTuple):
    call_count: int
    branch: str
    start_ms: int
    call_interval_ms: int


class HistoryGenerator:
    """Seeded random content. Writers add what they write to `call_count` and `token_count`."""

    def __init__(self, seed: int, shape: HistoryShape, working_directory: Path):
        self.random = random.Random(seed)
        self.shape = shape
        self.working_directory_json = json.dumps(str(working_directory))
        self.call_count = 0
        self.token_count = 0
        lines = [self._generate_source_line() for _ in range(CORPUS_LINE_COUNT)]
        self._corpus = "".join(lines) * 2  # so that a long text can start at any line
        self._line_offsets = list(accumulate(map(len, lines[:-1]), initial=0))

    def _generate_source_line(self) -> str:
        words = self.random.choices(WORDS, k=self.random.randint(2, 22))
        line = "    " * self.random.randint(0, 3) + " ".join(words) + "\n"
        return json.dumps(line, ensure_ascii=False)[1:-1]

    def generate_text(self, length: float) -> str:
        """Return about `length` times `text_scale` characters of code, escaped for JSON."""
        start = self.random.choice(self._line_offsets)
        scaled_length = int(max(length, MIN_TEXT_LENGTH) * self.shape.text_scale)
        end = self._corpus.rfind(" ", start, start + scaled_length + 1)
        return self._corpus[start : max(start, end)]

    def sample_length(self, median: int, p99: int) -> float:
        """Draw from the log-normal distribution with this `median` and 99th percentile."""
        sigma = math.log(p99 / median) / P99_Z_SCORE
        return min(self.random.lognormvariate(math.log(median), sigma), MAX_TEXT_LENGTH)

    def generate_id(self) -> str:
        return f"{self.random.getrandbits(88):022x}"

    def generate_uuid(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def plan_sessions(self, start_ms: int) -> Iterator[SessionPlan]:
        """Yield sessions until the caller has written `shape.call_count` calls."""
        shape = self.shape
        duration_ms = shape.day_count * DAY_MS
        while remaining_count := shape.call_count - self.call_count:
            sampled_count = round(self.random.lognormvariate(-0.5, 1) * shape.calls_per_session) + 1
            is_single_session = shape.calls_per_session >= shape.call_count
            count = remaining_count if is_single_session else min(remaining_count, sampled_count)
            interval_ms = min(MAX_CALL_INTERVAL_MS, duration_ms // count // 2)
            offset_ms = self.random.randrange(duration_ms - count * interval_ms)
            branch = f"feat/{self.random.randrange(shape.branch_count)}"
            yield SessionPlan(count, branch, start_ms + offset_ms, interval_ms)


class ClientFormat(NamedTuple):
    """How to generate one client's history."""

    ccusage_name: str  # the CLIENT of `ccusage CLIENT daily`
    directory: str  # relative to the home directory
    source_pattern: str  # a glob for the names of its sources
    write_history: Callable[[HistoryGenerator, Path, int], None]  # into a directory, from a time
    append_call: Callable[[HistoryGenerator, Path, int], None]  # to a source, at a time
