import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

from chaos.audit import audit
from chaos.faults import BROKER_FAULTS, FAULTS
from chaos.run import schedule
from chaos.traffic import Sent

ROOT = Path(__file__).parents[2]


def chaos(folder, *options):
    command = [sys.executable, "-m", "chaos", *options]
    run = subprocess.run(command, cwd=ROOT, env=os.environ | {"TMPDIR": str(folder)}, stdout=subprocess.PIPE, text=True)
    print(run.stdout)
    return run.returncode, json.loads(run.stdout.splitlines()[-1])


@pytest.mark.broker
def test_a_fault_of_a_worker_a_broker_the_network_and_the_input_loses_nothing(tmp_path):
    kinds = ["wipe_worker", "freeze_broker", "silence_network", "send_poison"]
    code, result = chaos(tmp_path, "--faults=4", "--papers=10000", "--decisions=300", "--only", *kinds)
    assert (code, result["lost"], result["duplicates"], result["stalls"]) == (0, 0, 0, 0)
    assert result["planted"] > 100
    assert result["poison"] > 0


@pytest.mark.broker
def test_the_audit_fails_when_the_commit_order_is_broken(tmp_path):
    code, result = chaos(tmp_path, "--wrong-order", "--faults=2", "--papers=12000", "--decisions=20")
    assert code == 1
    assert result["lost"] > 0


@pytest.mark.parametrize("seed", range(20))
def test_a_schedule_has_every_kind_equally_often_and_never_stops_two_brokers_at_once(seed):
    rounds = schedule(FAULTS, 3 * len(FAULTS), Random(seed))
    assert {sum(faults.count(kind) for faults in rounds) for kind in FAULTS} == {3}
    assert max(sum(fault in BROKER_FAULTS for fault in faults) for faults in rounds) == 1


def test_the_audit_finds_everything_missing_from_empty_topics():
    sent = Sent(papers=5, planted={("r", "p")}, decisions={"a", "b"}, poison={"poison-1"})
    assert sum(audit(sent, [], [], [], []).lost.values()) == 9


def test_the_audit_tells_a_repeat_from_a_duplicate():
    def record(value, key=b""):
        return SimpleNamespace(partition=0, key=key, value=json.dumps(value).encode())

    listing = {"review_id": "r", "key": "p", "source": "stream", "votes": [{"id": "a"}, {"id": "a"}]}
    entries = [record(["listing", listing | change], key=b"0//0/1") for change in ({}, {"votes": []})]
    offers = [{"id": offer_id, "review_id": "r", "paper": {"id": "p"}} for offer_id in "xxy"]

    findings = audit(Sent(decisions={"a"}), entries, list(map(record, offers)), [], queue=offers[:2])

    assert findings.repeats == 1
    assert {finding for finding, number in (findings.lost | findings.duplicates).items() if number} == {
        "recommendations under two ids",
        "recommendations twice in the store",
        "decisions applied twice",
        "entries that differ from their repeat",
    }
