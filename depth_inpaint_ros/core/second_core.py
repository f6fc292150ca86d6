"""Runs a chore beside the caller. NumPy, OpenCV and the runtimes all release the interpreter while they work."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar

Answer = TypeVar("Answer")
Chores = SimpleQueue[tuple[Callable[[], Any], Future[Any]]]


def _do(chore: Callable[[], Answer], future: Future[Answer]) -> None:
    try:
        future.set_result(chore())
    except Exception as error:
        future.set_exception(error)


def _serve(chores: Chores) -> None:
    while True:
        _do(*chores.get())


@cache
def _chores() -> Chores:
    """A `ThreadPoolExecutor` would refuse the threads of a program whose main thread has ended."""
    chores = Chores()
    threading.Thread(target=_serve, args=(chores,), name="depth-inpaint", daemon=True).start()
    return chores


def meanwhile(chore: Callable[[], Answer]) -> Future[Answer]:
    """With only one core, the chore is done at once."""
    future = Future[Answer]()
    if len(os.sched_getaffinity(0)) > 1:
        _chores().put((chore, future))
    else:
        _do(chore, future)
    return future
