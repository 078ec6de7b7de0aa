"""The five agents. Each takes records, has its step make the results durable, and only then lets them be committed."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, NamedTuple

from streamproc.events.topics import JOB_INPUTS, Topic
from streamproc.runners.kafka.app import FaustApp
from streamproc.runners.kafka.steps import Steps
from streamproc.runners.worker import fatal


class StepThread:
    """Runs one agent's steps away from the event loop. If one fails, the worker exits with nothing more committed."""

    def __init__(self, name: str, steps: Steps) -> None:
        self.steps = steps
        self.is_busy = False
        self._thread = ThreadPoolExecutor(1, name)

    async def __call__[**P, T](
        self, step: Callable[Concatenate[Steps, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        def run() -> T:
            with fatal():
                self.is_busy = True
                result = step(self.steps, *arguments, **keywords)
                self.is_busy = False
                return result

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)


async def score(app: FaustApp, run: StepThread, stream: Any) -> None:
    async for papers in app.batches(stream):
        await run(Steps.score, papers)
        app.finish(papers)


async def intake(app: FaustApp, run: StepThread, stream: Any) -> None:
    async for records in app.batches(stream):
        await run(Steps.intake, records)
        app.finish(records)


async def ledger(app: FaustApp, run: StepThread, stream: Any) -> None:
    async for items in app.batches(stream):
        changed_reviews = await run(Steps.enter, items)
        await run(Steps.request_what_is_due, changed_reviews)
        app.finish(items)


async def retrain(app: FaustApp, run: StepThread, stream: Any) -> None:
    async for requests in app.gathered(stream):
        reviews = await run(Steps.retrain, requests)
        await run(Steps.request_what_is_due, reviews)
        app.finish(requests)


async def look_back(app: FaustApp, run: StepThread, stream: Any) -> None:
    async for requests in app.gathered(stream):
        await run(Steps.look_back, requests)
        app.finish(requests)


class Agent(NamedTuple):
    topics: tuple[Topic, ...]
    body: Callable[[FaustApp, StepThread, Any], Awaitable[None]]


AGENTS = {
    "score": Agent((Topic.PAPERS,), score),
    "intake": Agent((Topic.REVIEWS, Topic.DECISIONS, *JOB_INPUTS), intake),
    "ledger": Agent((Topic.INBOX,), ledger),
    "retrain": Agent((Topic.RETRAIN_REQUESTS,), retrain),
    "look-back": Agent((Topic.LOOK_BACK_REQUESTS,), look_back),
}


def add_agent(app: FaustApp, name: str, run: StepThread) -> None:
    topics, body = AGENTS[name]

    async def agent(stream: Any) -> None:
        with fatal():  # Faust would restart an agent that raised
            await body(app, run, stream)

    app.agent(app.source(topics), name=f"streamproc.{name}")(agent)
