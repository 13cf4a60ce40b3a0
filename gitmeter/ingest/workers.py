"""Running jobs in bounded memory, with a process for each core if there is enough work."""

import contextlib
import math
import os
import sys
from collections import deque
from collections.abc import Iterator

import msgspec

from gitmeter.core.errors import GitmeterError
from gitmeter.ingest import jobs
from gitmeter.ingest.jobs import (
    Job,
    JobSchedule,
    ReadOutcome,
    ReadResult,
    collect_results,
    create_continuation_job,
    run_job,
)

MAX_WORKERS = 12  # one process stores the calls, and more workers would only wait for it
QUEUED_JOBS_PER_WORKER = 5
WORKER_NICENESS = 10


def run_jobs(schedule: JobSchedule) -> Iterator[list[ReadResult]]:
    """Yield the results of each job. The batches of one source come in order."""
    queue = schedule.jobs
    work_bytes = schedule.total_bytes + schedule.source_count * jobs.SOURCE_OVERHEAD_BYTES
    job_count = math.ceil(work_bytes / jobs.JOB_BYTES)
    worker_count = min(os.process_cpu_count() or 1, MAX_WORKERS, job_count)
    if worker_count > 1:
        yield from _run_jobs_in_parallel(queue, worker_count)
    while queue:
        job = queue.popleft()
        results = collect_results(job, run_job(job))
        yield results
        if continuation := create_continuation_job(results):
            queue.appendleft(continuation)


def _run_job_encoded(job: Job) -> bytes:
    return msgspec.msgpack.encode(run_job(job))


def _initialize_worker() -> None:
    """Leave Ctrl-C to the parent, and exit when the parent does, even if it is killed."""
    import gc
    import multiprocessing
    import signal
    import threading

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # some sandboxes forbid it
            os.nice(WORKER_NICENESS)  # every result waits for the parent, so that has priority
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _run_jobs_in_parallel(queue: deque[Job], worker_count: int) -> Iterator[list[ReadResult]]:
    import multiprocessing
    from concurrent import futures

    decode_outcomes = msgspec.msgpack.Decoder(list[ReadOutcome]).decode
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    executor = futures.ProcessPoolExecutor(worker_count, context, _initialize_worker)
    running: dict[futures.Future[bytes], Job] = {}
    results: list[ReadResult] = []
    # A worker is idle until a thread of this process, which needs the GIL, has taken its result.
    sys.setswitchinterval(0.001)
    try:
        while queue or running:
            while queue and len(running) < QUEUED_JOBS_PER_WORKER * worker_count:
                job = queue.popleft()
                running[executor.submit(_run_job_encoded, job)] = job
            yield results  # only now, so that the workers are busy while these are stored
            main_futures = [future for future, job in running.items() if not job.is_secondary]
            done, _ = futures.wait(main_futures or running, return_when=futures.FIRST_COMPLETED)
            future = done.pop()
            results = collect_results(running.pop(future), decode_outcomes(future.result()))
            if continuation := create_continuation_job(results):
                running[executor.submit(_run_job_encoded, continuation)] = continuation
        yield results
    except futures.BrokenExecutor:
        raise GitmeterError(
            "A worker process was killed. No data was lost; run the command again."
        ) from None
    finally:
        executor.shutdown(cancel_futures=True)
