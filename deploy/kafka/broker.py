"""One Apache Kafka node in KRaft mode, on loopback. `make broker` runs it; tests and benchmarks start their own.

It needs Java 25 and Maven, which fetches Kafka's own jars.
"""

import argparse
import base64
import shutil
import signal
import socket
import subprocess
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from filelock import FileLock

POM = Path(__file__).resolve().with_name("pom.xml")
CACHE = POM.parents[2] / ".cache" / "kafka"
_START_SECONDS = 120
# One compiler tier and one collector thread: a small broker starts sooner, and leaves the cores to the workers.
_JAVA = ("java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


def jars() -> Path:
    if missing := [program for program in ("java", "mvn") if not shutil.which(program)]:
        raise SystemExit(f"A local broker needs {' and '.join(missing)}: install Java 25 and Maven.")
    CACHE.mkdir(parents=True, exist_ok=True)
    libs, fetched = CACHE / "libs", CACHE / "fetched.xml"
    with FileLock(CACHE / "fetch.lock"):
        if not fetched.exists() or fetched.read_bytes() != POM.read_bytes():
            shutil.rmtree(libs, ignore_errors=True)
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", f"-DoutputDirectory={libs}"]
            subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", POM, *goal], check=True)
            shutil.copy(POM, fetched)
    return libs


class Broker:
    """`listeners` adds named ones, as protocols by name, each on a free port. `properties` come last."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        listeners: Mapping[str, str] | None = None,
        properties: Mapping[str, str] | None = None,
        format_options: Sequence[str] = (),
        cluster_id: str | None = None,
    ) -> None:
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self.ports = {name: free_port() for name in protocols} | ({"PLAINTEXT": port} if port else {})
        self.address = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        self._folder = folder
        self._java = [*_JAVA, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{jars()}/*"]
        self._format_options = [f"--cluster-id={cluster_id or new_cluster_id()}", *format_options]
        self._process: subprocess.Popen[bytes] | None = None
        addresses = ",".join(f"{name}://127.0.0.1:{number}" for name, number in self.ports.items())
        self.properties = {
            "process.roles": "broker,controller",
            "node.id": "1",
            "log.dirs": str(folder / "data"),
            "listeners": addresses,
            "advertised.listeners": addresses,
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in protocols.items()),
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAINTEXT",
            "controller.quorum.voters": f"1@127.0.0.1:{self.ports['CONTROLLER']}",
            "offsets.topic.replication.factor": "1",
            "offsets.topic.num.partitions": "1",
            "transaction.state.log.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
            "transaction.state.log.num.partitions": "1",
            "group.initial.rebalance.delay.ms": "0",
            "auto.create.topics.enable": "false",
            "log.cleaner.dedupe.buffer.size": "16000000",
            **(properties or {}),
        }

    def start(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        config, log = self._folder / "server.properties", self._folder / "broker.log"
        config.write_text("".join(f"{name}={value}\n" for name, value in self.properties.items()))
        with log.open("ab") as output:
            if not (self._folder / "data" / "meta.properties").exists():
                tool = ["kafka.tools.StorageTool", "format", f"--config={config}"]
                subprocess.run([*self._java, *tool, *self._format_options], stdout=output, stderr=output, check=True)
            self._process = subprocess.Popen([*self._java, "kafka.Kafka", config], stdout=output, stderr=output)
        deadline = time.monotonic() + _START_SECONDS
        while not self._is_listening():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Kafka did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.1)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def send(self, signal_number: int) -> None:
        if self._process:
            self._process.send_signal(signal_number)

    def wait(self) -> None:
        if self._process:
            self._process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports["PLAINTEXT"])) == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--folder", type=Path, default=CACHE / "node", help="where it keeps its topics")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Broker(arguments.folder.resolve(), arguments.port) as broker:
        print(f"Kafka is listening on {broker.address}. Stop it with Ctrl-C.", flush=True)
        try:
            broker.wait()
        except KeyboardInterrupt:
            broker.stop()
