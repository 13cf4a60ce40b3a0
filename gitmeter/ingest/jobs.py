"""Dividing the sources to read into jobs of about equal size, and running one job."""

import marshal
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from gitmeter.clients.protocol import describe_source_error
from gitmeter.clients.registry import get_client
from gitmeter.model.sources import Checkpoint, Source, SourceBatch

JOB_BYTES = 40 * 1024 * 1024
SOURCE_OVERHEAD_BYTES = 32 * 1024  # opening a source takes as long as reading this much


class ReadTask(Struct, gc=False):
    source: Source
    checkpoint: Checkpoint | None = None

    @property
    def remaining_bytes(self) -> int:
        consumed_bytes = self.checkpoint.consumed_bytes if self.checkpoint else 0
        size = self.source.size
        return size - consumed_bytes if consumed_bytes < size else size


type ReadOutcome = SourceBatch | str  # a string is the cause of a failure


class ReadResult(Struct, gc=False):
    source: Source
    batch: SourceBatch | None  # None if the source cannot be read
    error_cause: str = ""


class Job(NamedTuple):
    is_secondary: bool
    encoded_tasks: bytes  # as objects, many thousands of tasks take more memory than their calls


class JobSchedule(NamedTuple):
    jobs: deque[Job]
    source_count: int
    total_bytes: int


def _create_job(tasks: list[ReadTask]) -> Job:
    # Unlike MessagePack, marshal can encode a path that is not valid UTF-8.
    values = [(astuple(t.source), t.checkpoint and astuple(t.checkpoint)) for t in tasks]
    return Job(tasks[0].source.is_secondary, marshal.dumps(values))


def _decode_tasks(job: Job) -> list[ReadTask]:
    return [
        ReadTask(Source(*source), checkpoint and Checkpoint(*checkpoint))
        for source, checkpoint in marshal.loads(job.encoded_tasks)
    ]


def schedule_jobs(tasks: Iterable[ReadTask]) -> JobSchedule:
    """Group `tasks` into jobs. The largest go first, so that none is left to finish alone."""
    groups: list[list[ReadTask]] = []
    group_bytes = total_bytes = 0
    for task in sorted(
        tasks, key=lambda task: (task.source.is_secondary, -task.remaining_bytes, task.source.path)
    ):
        task_bytes = task.remaining_bytes
        if (
            not groups
            or group_bytes + task_bytes > JOB_BYTES
            or task.source.is_secondary != groups[-1][0].source.is_secondary
        ):
            groups.append([])
            group_bytes = 0
        groups[-1].append(task)
        group_bytes += task_bytes + SOURCE_OVERHEAD_BYTES
        total_bytes += task_bytes
    return JobSchedule(deque(map(_create_job, groups)), sum(map(len, groups)), total_bytes)


def run_job(job: Job) -> list[ReadOutcome]:
    return list(map(_read_source, _decode_tasks(job)))


def collect_results(job: Job, outcomes: list[ReadOutcome]) -> list[ReadResult]:
    """Pair the `outcomes` of `run_job` with the sources of `job`."""
    return [
        ReadResult(task.source, None, outcome)
        if isinstance(outcome, str)
        else ReadResult(task.source, outcome)
        for task, outcome in zip(_decode_tasks(job), outcomes, strict=True)
    ]


def _read_source(task: ReadTask) -> ReadOutcome:
    """Read one source. A failure saves no checkpoint, so the next ingest tries the source again."""
    source = task.source
    try:
        return get_client(source.client).read_source(source, task.checkpoint, JOB_BYTES)
    except Exception as error:
        return describe_source_error(source.path, error).cause


def create_continuation_job(results: list[ReadResult]) -> Job | None:
    """Return a job for the sources in `results` that have not been read to their end."""
    tasks = [
        ReadTask(result.source, result.batch.checkpoint)
        for result in results
        if result.batch and not result.batch.is_complete
    ]
    return _create_job(tasks) if tasks else None
