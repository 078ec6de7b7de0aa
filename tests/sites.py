"""A site is one installation under test, on either runner, driven as its users drive it."""

import asyncio
import json
import os
import random
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, contextmanager
from itertools import count
from textwrap import dedent

from aiokafka import AIOKafkaProducer
from typer.testing import CliRunner

from deploy.kafka.broker import free_port
from streamproc.cli.main import app
from streamproc.desk.sample import SAMPLE
from streamproc.events.topics import Message, Topic
from streamproc.runners.opening import open_runner
from streamproc.settings import Settings

FALLS, MALARIA, JANUARY, FEBRUARY = (
    SAMPLE / f"made-up-{name}.csv" for name in ("falls", "malaria", "january", "february")
)
PATIENCE_SECONDS = 180
"""How long a test waits for anything. Only one that is failing waits so long."""
_files = count()


def eventually(condition, seconds=PATIENCE_SECONDS):
    """Wait for another process. Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return value


def altered(source):
    """Python's arguments for a streamproc that runs `source` first."""
    return "-c", f"{dedent(source)}\nfrom streamproc.cli.main import run\nrun()"


class WorkerProcess:
    def __init__(self, site, command=("-m", "streamproc"), options=(), **settings):
        self.port = free_port()
        self.log = site.folder / f"worker-{self.port}.log"
        with self.log.open("wb") as log:
            arguments = [sys.executable, *command, "worker", "--port", str(self.port), *options]
            self.process = subprocess.Popen(arguments, env=os.environ | site.environment(**settings), stderr=log)

    def get(self, path):
        """The body of a 200, or None."""
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", timeout=PATIENCE_SECONDS) as reply:
                return reply.read().decode()
        except OSError:
            return None

    def wait_for_metrics(self, *lines):
        eventually(lambda: all(line in (self.get("/metrics") or "") for line in lines))

    def wait_for_exit(self):
        return self.process.wait(PATIENCE_SECONDS)

    def wait_until_ready(self, seconds=PATIENCE_SECONDS):
        eventually(lambda: self.get("/readyz") or self.process.poll() is not None, seconds)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class Site:
    """Embedded unless `settings` name a broker. There, nothing is processed until a worker is started."""

    def __init__(self, folder, **settings):
        self.folder = folder
        self.options = {"home": folder / "home", **settings}
        self.workers = []

    @property
    def settings(self):
        return Settings(**self.options)

    def environment(self, **settings):
        return {f"STREAMPROC_{name.upper()}": str(value) for name, value in (self.options | settings).items()}

    def run(self, *arguments):
        """Run a command in this process, and return its standard output. A UserError is raised as it is."""
        result = CliRunner().invoke(app, list(map(str, arguments)), env=self.environment(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def rows(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments, "--format", "jsonl").split("\n") if line]

    def do(self, *arguments):
        """Run a command, and wait for all that follows from it."""
        output = self.run(*arguments)
        self.wait()
        return output

    def spawn(self, *arguments, **settings):
        """Start a command as a process of its own."""
        command, pipe = [sys.executable, "-m", "streamproc", *map(str, arguments)], subprocess.PIPE
        return subprocess.Popen(
            command, env=os.environ | self.environment(**settings), stdout=pipe, stderr=pipe, text=True
        )

    def wait(self):
        """The status, once all input has been processed."""
        return self.rows("status", "--wait")[0]

    def queue(self, review_id):
        """The recommendations that await a decision, by paper id."""
        return {row["paper"]["id"]: row for row in self.rows("recommendations", "--review", review_id)}

    def review(self, review_id):
        return self.rows("review", "show", review_id)[0]

    def counts(self, review_id):
        return json.loads(self.run("report", review_id, "--counts"))

    def file(self, records, name=None):
        path = self.folder / (name or f"file-{next(_files)}.jsonl")
        path.write_bytes(json_lines(records))
        return path

    def send(self, topic, *values):
        """Write one record for each value, as another program would: with no key, to whichever partition."""
        values = [value if isinstance(value, bytes) else json.dumps(value).encode() for value in values]
        with self.runner() as runner:
            if not runner.settings.broker:
                runner.publish(Message(Topic(topic), value, key=b"") for value in values)
                return

        async def produce():
            async with AIOKafkaProducer(bootstrap_servers=self.options["broker"]) as producer:
                for value in values:
                    await producer.send_and_wait(self.settings.prefix + topic, value)

        asyncio.run(produce())

    def topic(self, topic):
        """The JSON values that a topic retains."""
        with self.runner() as runner:
            batches = runner.replay(Topic(topic))
            return [json.loads(line) for batch in batches for one in batch for line in one.value.splitlines()]

    @contextmanager
    def runner(self, **options):
        with closing(open_runner(self.settings, **options)) as runner:
            yield runner

    def start_worker(self, **options):
        self.workers.append(WorkerProcess(self, **options))
        return self.workers[-1]

    def close(self):
        for worker in self.workers:
            worker.kill()


def json_lines(records):
    return b"".join((one if isinstance(one, bytes) else json.dumps(one).encode()) + b"\n" for one in records)


def filler(count, seed=0):
    """Made-up papers on no topic."""
    rng = random.Random(seed)
    words = ["".join(rng.choices("bcdfghjklmnprstvaeiou", k=7)) for _ in range(3000)]
    return [
        {
            "id": f"x{seed}-{n}",
            "title": " ".join(rng.choices(words, k=8)),
            "abstract": " ".join(rng.choices(words, k=90)),
        }
        for n in range(count)
    ]
