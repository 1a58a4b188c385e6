"""Spread batches over processes, and keep their order."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from threadpoolctl import threadpool_limits

from spacy_wsd.batch.jobs import Batch, Job, Result
from spacy_wsd.errors import InputError

_BATCHES_AHEAD = 4  # for each process

_job: Job  # a worker's own


def run_batches(
    job: Job, batches: Iterable[Batch], n_process: int
) -> Generator[Result, None, None]:
    """Yield the result of each batch in order, reading only a few batches ahead."""
    if n_process == 1:
        yield from (_without_collection(job, batch) for batch in batches)
        return
    pool = ProcessPoolExecutor(n_process, initializer=_start, initargs=(job,))
    pending: deque[Future[Result]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_run, batch))
            if len(pending) >= _BATCHES_AHEAD * n_process:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise InputError(
            "A worker process was killed, perhaps for want of memory. Run the command again to "
            "resume, with fewer processes if it happens again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(job: Job) -> None:
    global _job
    _job = job
    gc.freeze()  # a search for cycles would copy the pages that it shares with its parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to handle
    threadpool_limits(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A worker whose parent is killed would otherwise wait for work for ever."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(batch: Batch) -> Result:
    return _without_collection(_job, batch)


def _without_collection(job: Job, batch: Batch) -> Result:
    """A batch's mentions are many, and all freed with it, so searching them for cycles is waste."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return job.run(batch)
    finally:
        if was_enabled:
            gc.enable()
