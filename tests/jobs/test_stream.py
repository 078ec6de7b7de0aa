import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema

from streamproc.events.jobs import JobCard
from streamproc.events.paper import Paper
from streamproc.events.topics import Topic
from streamproc.events.wire import MAX_RECORD_BYTES
from streamproc.jobs import models, records
from streamproc.jobs.collections.events import READERS, Reader
from streamproc.jobs.triage.events import LabelledPaper, TriageSettings
from streamproc.jobs.triage.training import train
from streamproc.stages.jobs import STAGES
from streamproc.stages.release import CHUNK_BYTES, JobRelease
from tests.jobs.made_up import GROUPS, paper, train_collections, train_grants, train_triage

SCHEMAS = Path(__file__).parents[2] / "schemas"
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def fit_their_schema(values, name):
    for value in values:
        jsonschema.validate(value, json.loads((SCHEMAS / f"{name}.schema.json").read_text()))
    return values


def test_the_three_jobs_run_on_the_stream_and_learn_from_what_people_say(site):
    site.do("ingest", site.file([paper(900)]))
    train_triage(site)
    train_grants(site)
    train_collections(site)
    site.wait()
    papers = [
        paper(901, 0, funding="The Made-up Trust paid."),
        paper(902, 1, funding="Grant CA100002."),
        paper(903, 2, funding="Someone else paid."),
    ]
    site.do("ingest", site.file(papers))
    site.do("ingest", site.file(papers))

    triaged = fit_their_schema(site.topic("triage"), "triage")
    assert len({one["id"] for one in triaged}) == 4
    best = {one["paper"]["id"]: max(one["verdicts"], key=lambda it: it["score"])["group"] for one in triaged}
    assert best == {"p900": "Bones", "p901": "Bones", "p902": "Heart", "p903": "Lungs"}
    fit_their_schema(site.topic("grant-links"), "grant-links")
    links = [(link["paper"]["id"], link["grant_id"], link["basis"]) for link in site.rows("grants", "streamed")]
    assert links == [("p901", "CA100000", "model"), ("p902", "CA100002", "number")]

    site.send("corrections", {"paper": "p901", "group": "Heart", "action": "keep"}, {"paper": "p901"})
    site.send("link-decisions", {"paper": "p903", "grant_id": "CA100002", "decision": "confirm"}, b"not JSON")
    site.send("interactions", {"user": "new", "paper": "p902", "kind": "thumbs up"}, {"user": "new", "kind": "save"})
    site.wait()
    letters = site.rows("dead-letters", "list")
    assert sorted(letter["topic"] for letter in letters) == ["corrections", "interactions", "link-decisions"]
    assert site.rows("collections", "recommend", "--user", "new")[0]["collection"] in ("c1", "c4")
    assert site.rows("grants", "train")[0]["papers"] == 28
    assert [row["papers"] for row in site.rows("triage", "train")] == [80, 81, 80]

    site.do("ingest", site.file([paper(904)]))
    assert len({one["model_id"] for one in site.topic("triage")}) == 2


def test_a_model_and_records_larger_than_a_message_come_back_whole(site):
    readers = [Reader(id=str(number), institution="x" * 500) for number in range(4_000)]
    with site.runner() as runner:
        records.save(runner, READERS, [READERS.record(reader.id, reader) for reader in readers])
        for model in (b"old" * CHUNK_BYTES, b"newer" * CHUNK_BYTES):
            models.publish_model(runner, models.next_card(runner, "collections", READERS), model)
        assert records.records_of(runner).all(READERS) == readers
        assert models.model_of(runner, "collections", bytes) == model
        assert models.card_of(runner, "collections").version == 2
        assert runner.store.models.cards() == {}
        sizes = [len(record.value) for batch in runner.replay(Topic.JOB_RECORDS) for record in batch]
    assert max(sizes) < MAX_RECORD_BYTES < sum(sizes)


def test_scoring_loads_nothing_of_a_job_without_a_model(laptop):
    script = (
        "import sys; from streamproc.cli.main import app; "
        f"app(['--home', {str(laptop.options['home'])!r}, 'ingest', {str(laptop.file([paper(1)]))!r}], "
        "standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    ours = {name for name in loaded if name.startswith("streamproc.") and not name.endswith(".commands")}
    assert "streamproc.stages.score" in ours
    assert not [name for name in ours if name.startswith("streamproc.jobs.") and name.count(".") > 2]


def test_two_papers_with_one_id_are_both_triaged_and_one_without_text_is_considered(laptop):
    train_triage(laptop)
    laptop.do("ingest", laptop.file([paper(901, id="1"), paper(902, id="1"), {"id": "2", "doi": "10.1000/a"}]))
    assert len({one["id"] for one in laptop.topic("triage")}) == 3
    bare = [row for row in laptop.rows("triage", "streamed") if row["paper"]["id"] == "2"]
    assert [(row["group"], row["action"]) for row in bare] == [(group, "consider") for group in GROUPS]


def test_a_huge_paper_with_very_many_groups_still_fits_a_record():
    labelled = [LabelledPaper(paper=paper(n), labels=[f"{'群' * 190}{n}{m}" for m in range(300)]) for n in range(3)]
    labelled += [LabelledPaper(paper=paper(n)) for n in range(3, 9)]
    model = train(labelled, settings=TriageSettings(folds=2, grid={}))
    stage = STAGES["triage"](JobRelease(JobCard(job="triage", version=1, time=NOW), model.to_bytes()))
    (message,) = stage([Paper(id="huge", abstract="word " * 79_000)])
    assert len(message.value) < MAX_RECORD_BYTES
    assert len(json.loads(message.value)["verdicts"]) == 900


def test_a_correction_keeps_its_text_after_the_stream_forgets_the_paper(laptop):
    train_triage(laptop)
    laptop.do("ingest", laptop.file([paper(901, 0)]))
    laptop.run("triage", "correct", "p901", "heart", "keep")
    with laptop.runner(clock=lambda: datetime.now(UTC) + timedelta(days=91)) as runner:
        runner.settle()
    assert laptop.topic("papers") == laptop.topic("triage") == []
    assert [row["papers"] for row in laptop.rows("triage", "train")] == [80, 81, 80]


def test_a_restored_backup_trains_the_same_model(laptop, tmp_path):
    train_triage(laptop)
    report = laptop.rows("triage", "report")
    laptop.run("backup", tmp_path / "backup.zip")
    laptop.options["home"] = tmp_path / "another"
    laptop.run("restore", tmp_path / "backup.zip")
    assert laptop.rows("triage", "train") == report
