"""Runs a chore beside the caller. NumPy, OpenCV and the runtimes all release the interpreter while they work."""

import os
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

Answer = TypeVar("Answer")
Chores = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]

_of_caller = threading.local()


def _do(chore: Callable[[], Answer], future: Future[Answer]) -> None:
    try:
        future.set_result(chore())
    except Exception as error:
        future.set_exception(error)


def _serve(chores: Chores) -> None:
    while chore := chores.get():
        _do(*chore)
        del chore  # it holds a frame


def _chores() -> Chores:
    """Each calling thread has its own helper. A `ThreadPoolExecutor` would refuse one that outlives the main thread."""
    chores: Chores | None = getattr(_of_caller, "chores", None)
    if chores is None:
        chores = _of_caller.chores = Chores()
        threading.Thread(target=_serve, args=(chores,), name="depth-inpaint", daemon=True).start()
        weakref.finalize(threading.current_thread(), chores.put, None).atexit = False
    return chores


def meanwhile(chore: Callable[[], Answer]) -> Future[Answer]:
    """With only one core, the chore is done at once."""
    future = Future[Answer]()
    if len(os.sched_getaffinity(0)) > 1:
        _chores().put((chore, future))
    else:
        _do(chore, future)
    return future
