"""Ending well, with no signal handler of our own: Python gives Ctrl-C to the main thread alone."""

import atexit
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

from kitestream.mapreduce import EngineError

SECONDS_TO_END = 60


def uninterrupted(action: Callable[[], object]) -> None:
    """Do this to its end, and only then pass on a Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        action()
        return
    done = ThreadPoolExecutor(1).submit(action)
    try:
        done.result()
    finally:
        while not done.done():
            with suppress(KeyboardInterrupt):
                wait([done])


def end_if_program_ends() -> None:
    """A run in another thread learns of Ctrl-C only by this: once the main thread ends, pools take no work."""
    try:
        ThreadPoolExecutor(1).submit(int)
    except RuntimeError:
        raise EngineError("the program ended before its job did") from None


@contextmanager
def awaited_at_exit() -> Iterator[None]:
    """Gives a run in a daemon thread the time to end its jobs."""
    ended = threading.Event()
    atexit.register(ended.wait, SECONDS_TO_END)
    try:
        yield
    finally:
        ended.set()
        atexit.unregister(ended.wait)
