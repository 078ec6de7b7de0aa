"""Runs several workers on three local Kafka brokers under faults, then audits the topics. The last line is JSON."""

import argparse
import asyncio
import json
import logging
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp

from chaos.faults import FAULTS, kill_worker
from chaos.run import Plan, run

KINDS = {fault.__name__: fault for fault in FAULTS}

parser = argparse.ArgumentParser(prog="python -m chaos", description=__doc__)
parser.add_argument("--seed", type=int, default=1, help="fixes the traffic and the order of the faults")
parser.add_argument("--faults", type=int, default=60)
parser.add_argument("--papers", type=int, default=200_000)
parser.add_argument("--decisions", type=int, default=5_000)
parser.add_argument("--session-seconds", type=int, default=6, help="by default the least that Kafka allows")
parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND", help=", ".join(KINDS))
parser.add_argument("--wrong-order", action="store_true", help="kill workers that book before they send: must fail")
arguments = parser.parse_args()

logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it would report every fault
kinds, module, brokers = [KINDS[name] for name in arguments.only], "streamproc", 3
if arguments.wrong_order:
    kinds, module, brokers = [kill_worker], "chaos.wrong_order", 1
sizes = arguments.faults, arguments.papers, arguments.decisions
plan = Plan(arguments.seed, kinds, *sizes, module, brokers, arguments.session_seconds)
folder = Path(mkdtemp(prefix="streamproc-chaos-"))
print(f"Logs and topics are in {folder}, and stay there if the run fails.", flush=True)
result = asyncio.run(run(plan, folder))
print(json.dumps(result))
if result["lost"] or result["duplicates"] or result["stalls"]:
    sys.exit(1)
shutil.rmtree(folder)
