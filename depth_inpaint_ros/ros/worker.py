"""A thread that always takes the newest job."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Job = TypeVar("Job")


class NewestOnly(Generic[Job]):
    def __init__(self, work: Callable[[Job], None]) -> None:
        self._work, self._changed, self._stopped = work, threading.Condition(), False
        self._job: Job | None = None
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def offer(self, job: Job) -> bool:
        """Returns whether this displaced a job that had not started."""
        with self._changed:
            displaced, self._job = self._job is not None, job
            self._changed.notify()
        return displaced

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()
        self.thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._job is not None or self._stopped)
                job, self._job = self._job, None
            if job is None or self._stopped:
                return
            self._work(job)
