"""Running decoding and encoding beside the model, each on a thread, with a bounded number of frames in flight."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_DEPTH = 3


@contextmanager
def read_ahead(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Yield an iterator over `items` that a thread keeps a few ahead. An error arrives after the items before it."""
    source = iter(items)

    def take(thread: ThreadPoolExecutor) -> Iterator[T]:
        pending = deque(thread.submit(next, source, None) for _ in range(_DEPTH))
        while (item := pending.popleft().result()) is not None:
            pending.append(thread.submit(next, source, None))
            yield item

    with ThreadPoolExecutor(1, "read") as thread:
        yield take(thread)


@contextmanager
def write_behind(write: Callable[[T], None]) -> Iterator[Callable[[T], None]]:
    """Yield a function that queues an item for `write` on a thread, and waits only when a few are queued.

    However the block ends, what was queued is written first. Nothing is written after a write that failed.
    """
    pending: deque[Future[None]] = deque()

    def write_after(previous: Future[None] | None, item: T) -> None:
        if previous:
            previous.result()
        write(item)

    def queue(item: T) -> None:
        pending.append(thread.submit(write_after, pending[-1] if pending else None, item))
        if len(pending) > _DEPTH:
            pending.popleft().result()

    with ThreadPoolExecutor(1, "write") as thread:
        try:
            yield queue
        finally:
            if pending:
                pending[-1].result()
