"""The run: rounds of traffic with two faults in each, a wait for recovery after every round, and the audit."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from chaos.faults import BROKER_FAULTS, Fault, Target
from chaos.installation import Installation, installed
from chaos.traffic import Outgoing, Traffic

_WORKERS = 3
_LATEST_STRIKE_SECONDS = 3


class Plan(NamedTuple):
    seed: int
    kinds: Sequence[Fault]
    faults: int
    papers: int
    decisions: int
    worker_module: str
    brokers: int
    session_seconds: int


async def run(plan: Plan, folder: Path) -> dict[str, int]:
    start, random, traffic = time.monotonic(), Random(plan.seed), Traffic(Random(plan.seed))
    rounds, stalls, slowest = schedule(plan.kinds, plan.faults, random), 0, 0.0
    async with installed(folder, traffic, plan.worker_module, plan.brokers, plan.session_seconds) as installation:
        for _ in range(_WORKERS):
            installation.fleet.add()
        exits = installation.fleet.exits
        lots = traffic.rounds(len(rounds) + 1, plan.papers, plan.decisions)
        await installation.send(next(lots), seconds=0)
        await installation.settle()  # so that the first fault meets workers that have models, and are at work
        for faults, records in zip(rounds, lots, strict=True):
            known = len(exits)
            recovery = await _play(installation, faults, records, random)
            await installation.regains_its_replicas()
            if recovery is not None and await installation.recovers():
                slowest, outcome = max(slowest, recovery), f"recovered in {recovery:.0f} s"
            else:
                stalls, outcome = stalls + 1, "STALLED"
            names = " and ".join(fault.__name__.replace("_", " ") for fault in faults)
            print(f"{time.monotonic() - start:4.0f} s  {names}: {outcome}", flush=True)
            for worker, last_words in exits[known:]:
                print(f"        {worker} exited: {last_words:.600}", flush=True)
        findings = await installation.audit()

    for finding, number in (findings.lost | findings.duplicates).items():
        print(f"{number:6}  {finding}")
    return {
        "faults": sum(map(len, rounds)),
        "papers": traffic.sent.papers,
        "decisions": len(traffic.sent.decisions),
        "planted": len(traffic.sent.planted),
        "poison": len(traffic.sent.poison),
        "lost": sum(findings.lost.values()),
        "duplicates": sum(findings.duplicates.values()),
        "repeats": findings.repeats,
        "stalls": stalls + sum(ended.is_stall for ended in exits),
        "exits": len(exits),
        "slowest_recovery": round(slowest),
        "seconds": round(time.monotonic() - start),
    }


def schedule(kinds: Sequence[Fault], count: int, random: Random) -> list[list[Fault]]:
    """Every kind in turn, in a new order each time, so that the fleet stays within one worker of its size."""
    faults: list[Fault] = []
    if 2 * sum(kind in BROKER_FAULTS for kind in kinds) > len(kinds):
        return [[kinds[number % len(kinds)]] for number in range(count)]  # they cannot be paired
    while len(faults) < count:
        turn = faults + random.sample(kinds, len(kinds))
        if all(sum(fault in BROKER_FAULTS for fault in pair) < 2 for pair in _pairs(turn)):  # two of three must stay up
            faults = turn
    return _pairs(faults[:count])


def _pairs(faults: list[Fault]) -> list[list[Fault]]:
    return [faults[start : start + 2] for start in range(0, len(faults), 2)]


async def _play(
    installation: Installation, faults: list[Fault], records: list[Outgoing], random: Random
) -> float | None:
    """Return the seconds from the first fault until all that was sent up to a second after the last is committed."""
    recovered, start = asyncio.Event(), time.monotonic()
    delays = [random.uniform(0.5, _LATEST_STRIKE_SECONDS) for _ in faults]
    workers, broker = random.sample(installation.fleet.workers, len(faults)), random.choice(installation.brokers.nodes)

    async def strike(fault: Fault, target: Target, delay: float) -> None:
        await asyncio.sleep(delay)
        await fault(target)

    async def watch() -> float | None:
        await asyncio.sleep(max(delays) + 1)
        has_recovered = await installation.recovers()
        recovered.set()
        return time.monotonic() - start - min(delays) if has_recovered else None

    targets = (Target(installation, worker, broker, recovered) for worker in workers)
    strikes = (strike(*one) for one in zip(faults, targets, delays, strict=True))
    # Records still flow when the group gives up on a dead worker.
    recovery, *_ = await asyncio.gather(watch(), installation.send(records, installation.session_seconds + 4), *strikes)
    return recovery
