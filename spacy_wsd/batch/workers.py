"""Spread batches over processes, and keep their order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from spacy_wsd.batch.rows import Batch, Result, run_batch
from spacy_wsd.errors import InputError

if TYPE_CHECKING:
    from spacy_wsd.pipeline.component import InformedWSD

_BATCHES_AHEAD = 4  # for each process

_wsd: "InformedWSD"  # a worker's own


def run_batches(
    wsd: "InformedWSD", batches: Iterable[Batch], n_process: int
) -> Generator[Result, None, None]:
    """Yield the result of each batch in order, reading only a few batches ahead."""
    if n_process == 1:
        yield from (run_batch(wsd, batch) for batch in batches)
        return
    pool = ProcessPoolExecutor(n_process, initializer=_start, initargs=(wsd,))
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


def _start(wsd: "InformedWSD") -> None:
    global _wsd
    _wsd = wsd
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
    return run_batch(_wsd, batch)
