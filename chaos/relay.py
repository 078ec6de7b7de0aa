"""A TCP relay on loopback, between workers and a broker, which a fault can cut."""

import asyncio
from contextlib import suppress


class Relay:
    def __init__(self, port: int, broker_port: int) -> None:
        self._port, self._broker_port = port, broker_port
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._refusing = False
        self._connections: set[asyncio.StreamWriter] = set()

    async def start(self) -> asyncio.Server:
        return await asyncio.start_server(self._serve, "127.0.0.1", self._port)

    def hold(self) -> None:
        """Nothing passes and nothing fails. What was on its way arrives late."""
        self._flowing.clear()

    def reset(self) -> None:
        """Every connection breaks, and so does each new one."""
        self._refusing = True
        for writer in self._connections:
            writer.transport.abort()

    def mend(self) -> None:
        self._refusing = False
        self._flowing.set()

    async def _serve(self, from_worker: asyncio.StreamReader, to_worker: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.CancelledError):
            if not self._refusing:
                from_broker, to_broker = await asyncio.open_connection("127.0.0.1", self._broker_port)
                await asyncio.gather(self._pass_on(from_worker, to_broker), self._pass_on(from_broker, to_worker))
        to_worker.close()

    async def _pass_on(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections.add(writer)
        with suppress(OSError):
            while data := await reader.read(1 << 18):
                await self._flowing.wait()
                writer.write(data)
                await writer.drain()
        self._connections.discard(writer)
        writer.close()
