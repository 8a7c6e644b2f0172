"""Running jobs in processes of their own, so that the page can always answer, and can end them."""

import asyncio
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from skerry.web.worker import Job, Outcome, Report, work

_MOST_IDLE = 3
_MOST_RUNNING = 64
_GRACE = 0.4  # Seconds. A new process takes longer than this, so a job may finish in them.
_CRASHED = "The job's process ended without an answer, perhaps for lack of memory."


class Worker:
    def __init__(self, memory: int | None) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=work, args=(other_end, memory), daemon=True)
        self._process.start()
        self._is_killed = False
        other_end.close()

    @property
    def is_alive(self) -> bool:
        return not self._is_killed and self._process.is_alive()

    def kill(self) -> None:
        self._is_killed = True
        self._process.kill()

    def run(self, job: Job, on_report: Callable[[Report], object]) -> Outcome:
        """Wait for a job. The first report says that it has begun."""
        try:
            self._pipe.send(job)
            while isinstance(message := self._pipe.recv(), Report):
                on_report(message)
        except (EOFError, OSError):
            self.kill()
            return Outcome(error=_CRASHED)
        outcome: Outcome = message
        return outcome


class Workers:
    """The idle processes. One is always kept ready, since starting takes a second."""

    def __init__(self, memory: int | None) -> None:
        self._memory = memory
        self._idle = [Worker(memory)]
        self.threads = ThreadPoolExecutor(_MOST_RUNNING)

    def take(self) -> Worker:
        self._idle = [worker for worker in self._idle if worker.is_alive]
        while len(self._idle) < 2:
            self._idle.insert(0, Worker(self._memory))
        return self._idle.pop()

    def give_back(self, worker: Worker) -> None:
        if worker.is_alive:
            self._idle.append(worker)
        if len(self._idle) > _MOST_IDLE:
            self._idle.pop(0).kill()

    def close(self) -> None:
        for process in multiprocessing.active_children():
            process.kill()
            process.join()
        self.threads.shutdown()


class Lane:
    """Runs one job at a time. A newer job ends an older one, whose outcome is never given."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._turn = asyncio.Lock()
        self._latest: object = None
        self._running: Worker | None = None

    @property
    def is_busy(self) -> bool:
        return self._latest is not None

    def cancel(self) -> None:
        self._latest = None
        if self._running:
            self._running.kill()

    async def run(self, job: Job, on_report: Callable[[Report], Any]) -> Outcome | None:
        """Return a job's outcome, or `None` if it was cancelled or a newer one came."""
        self._latest = ticket = object()
        async with self._turn:
            if self._latest is not ticket:
                return None
            self._running = worker = self._workers.take()
            reports: list[Report] = []
            loop = asyncio.get_running_loop()
            waiting = loop.run_in_executor(self._workers.threads, worker.run, job, reports.append)
            while not waiting.done():
                has_begun = bool(reports)
                await asyncio.wait([waiting], timeout=_GRACE)
                if self._latest is ticket and reports:
                    on_report(reports[-1])
                elif has_begun and not waiting.done():
                    worker.kill()
            self._running = None
            self._workers.give_back(worker)
        if self._latest is not ticket:
            return None
        self._latest = None
        return waiting.result()
