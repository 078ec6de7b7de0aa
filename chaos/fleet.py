"""Worker processes, each kept running as a supervisor would keep it."""

import asyncio
import os
import shutil
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_WATCHDOG_WORDS = "has made no progress"
_DRAIN_SECONDS = 90


class Exit(NamedTuple):
    """A worker's end that no fault asked for."""

    worker: str
    last_words: str

    @property
    def is_stall(self) -> bool:
        return _WATCHDOG_WORDS in self.last_words


class Worker:
    def __init__(self, folder: Path, module: str, environment: Mapping[str, str], exits: list[Exit]) -> None:
        self.name = folder.name
        self.is_relayed = False
        self._home, self._log = folder, folder.with_suffix(".log")
        self._command = [sys.executable, "-m", module, "worker", "--home", str(folder), "--port", "0"]
        self._environment = environment
        self._exits = exits
        self._process: asyncio.subprocess.Process | None = None
        self._supervisor: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._supervisor = asyncio.create_task(self._supervise())

    async def stop(self, signal_number: int) -> None:
        if self._supervisor:
            self._supervisor.cancel()
            await asyncio.wait([self._supervisor])
        if self._process:
            self.send(signal_number)
            try:
                # A SIGTERM that comes while Python is still loading finds no handler.
                if await asyncio.wait_for(self._process.wait(), _DRAIN_SECONDS) not in (0, -signal_number):
                    self._note_exit()
            except TimeoutError:
                self._exits.append(Exit(self.name, f"Its drain {_WATCHDOG_WORDS}."))
                self.send(signal.SIGKILL)
            self._process = None

    def send(self, signal_number: int) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, signal_number)

    def wipe(self) -> None:
        if self._home.exists():
            shutil.rmtree(self._home)

    async def _supervise(self) -> None:
        while True:
            with self._log.open("ab") as log:
                self._process = await asyncio.create_subprocess_exec(*self._command, env=self._environment, stderr=log)
            await self._process.wait()
            self._process = None
            self._note_exit()
            await asyncio.sleep(1)

    def _note_exit(self) -> None:
        lines = self._log.read_text().splitlines()
        self._exits.append(Exit(self.name, lines[-1] if lines else ""))


class Fleet:
    def __init__(self, folder: Path, module: str, environment: Mapping[str, str], relayed_address: str) -> None:
        self._relayed_address = relayed_address
        self.workers: list[Worker] = []
        self.exits: list[Exit] = []
        self._folder, self._module, self._environment = folder, module, environment
        self._hired: list[Worker] = []

    def add(self) -> Worker:
        """Half of them reach Kafka through the relays, and every third runs without Faust's C extension."""
        number, environment = len(self._hired) + 1, dict(self._environment)
        if 2 * sum(worker.is_relayed for worker in self.workers) < len(self.workers):
            environment["STREAMPROC_BROKER"] = self._relayed_address
        if number % 3 == 0:
            environment["NO_CYTHON"] = "1"
        worker = Worker(self._folder / f"worker-{number}", self._module, environment, self.exits)
        worker.is_relayed = environment["STREAMPROC_BROKER"] == self._relayed_address
        self._hired.append(worker)
        self.workers.append(worker)
        worker.start()
        return worker

    async def close(self) -> None:
        for worker in self._hired:
            await worker.stop(signal.SIGKILL)
