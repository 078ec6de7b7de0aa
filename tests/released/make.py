"""Freezes a new format version, from made-up papers: `python -m tests.released.make`."""

import json
import shutil
from collections import Counter
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from streamproc.desk.teams import set_team
from streamproc.events.inbox import Enriched, Stopped, Upgraded
from streamproc.events.paper import Paper
from streamproc.events.tagged import tag
from streamproc.events.team import Stop, Team
from streamproc.events.wire import STORAGE_VERSION
from streamproc.runners import embedded
from streamproc.store.snapshot import ledger_events
from streamproc.web.accounts import Accounts
from tests.jobs import made_up
from tests.released.survey import DAY, on_that_day, survey
from tests.scenarios.test_missed_papers import about
from tests.sites import FALLS, JANUARY, MALARIA, Site, filler, json_lines
from tests.web.desks import client_at

FOLDER = Path(__file__).parent / str(STORAGE_VERSION)
WITHDRAWN = {"title": "A trial that was withdrawn", "doi": "10.5555/withdrawn"}
SENT = {
    "reviews": {"id": "late", "title": "Glacier retreat", "included": [{"id": "g1", "title": "Valley glaciers"}]},
    "decisions": {"review_id": "late", "paper": {"id": "g2"}, "decision": "exclude", "reviewer": "Ada"},
    "papers": made_up.paper(901, funding="The Made-up Trust paid."),
    "corrections": {"paper": {"id": "p901"}, "group": "Heart", "action": "keep"},
    "interactions": {"user": "u1", "paper": "p901", "kind": "save"},
    "link-decisions": {"paper": {"id": "p901"}, "grant_id": "CA100001", "decision": "confirm"},
}


def use_the_rest(site):
    """A second team, whose work holds each other kind of internal event."""
    site.run("review", "add", "deleted", "--title", "Glaciers")
    site.run("review", "delete", "deleted", "--yes")
    for review_id in ("team", "twin"):
        site.run("review", "add", review_id, "--included", site.file(about(12, "history"), "history.jsonl"))
    site.run("ingest", site.file(about(60, "stream", 5, 25), "stream.jsonl"))
    site.run("review", "set", "team", "--full-text")
    site.run("review", "team", "team", "--add", "Ada", "--add", "Ben", "--screening", "double")
    twins = [{"id": f"t{n}", "title": "Dance classes and balance in care home residents"} for n in range(2)]
    kept, removed = (
        site.rows("ingest", "--review", "team", site.file(records, f"search-{n}.jsonl"))[0]["source_id"]
        for n, records in enumerate([filler(5) + twins, filler(3, seed=1)])
    )
    for change, source in (("remove", kept), ("restore", kept), ("remove", removed)):
        site.run("source", change, "team", source)
    for paper, reviewer in [*product(("x0-0", "x0-1", "x0-2"), ("Ada", "Ben")), ("x0-3", "Ada")]:
        site.run("decide", "team", paper, "include", "--reviewer", reviewer, "--note", "A made-up note")
    site.run("decide", "team", "x0-0", "not-retrieved", "--phase", "full-text", "--reviewer", "Ada")
    site.run("study", "link", "team", "x0-0", "x0-1", "x0-2")
    site.run("study", "unlink", "team", "x0-2")
    with client_at(site) as desk:
        path = "/api/reviews/team"
        desk.ok("POST", f"{path}/marks", "Ada", json={"key": "x0-1", "kind": "tag", "value": "Ask the authors"})
        desk.ok("POST", f"{path}/duplicates", "Ada", json={"key": "t0", "other": "t1", "answer": "different"})
        desk.ok("PATCH", f"{path}/plan", json={"search_months": 1})
        desk.ok(
            "POST", f"{path}/near-misses/pull", json={"key": desk.ok("GET", f"{path}/recall")["near_misses"][0]["key"]}
        )
    with site.runner() as runner:
        stop = Stop(review_id="twin", first=DAY, last=DAY, reviewer="Ada", time=DAY)
        again = Upgraded(review_id="team", team=Team(), stops=(), searches=(), stream_since=0, stream_incomplete=False)
        runner.publish([Stopped(stop=stop), again])
    site.run("review", "freeze", "team")


def build(site):
    use_the_rest(site)
    site.run("review", "add", "falls", "--title", "Falls", "--decisions", FALLS, "--included", site.file([WITHDRAWN]))
    site.run("review", "add", "malaria", "--decisions", MALARIA, "--model", "multi-feature")
    site.run("ingest", JANUARY, site.file([WITHDRAWN | {"notices": [{"kind": "retraction", **WITHDRAWN}]}, b"{"]))
    site.run("ingest", "--review", "falls", site.file([{"id": f"s{n}", "title": f"Dance {n}"} for n in range(3)]))
    site.run("decide", "falls", "j1", "include", "--reviewer", "Ada", "--note", "Clear")
    for duplicate in ("s1", "s2"):
        site.run("merge", "falls", "s0", duplicate)
    site.run("unmerge", "falls", "s0", "--copy", 3)
    with site.runner() as runner:
        set_team(runner, "falls", Team(reviewers=("Ada", "Ben")))
        runner.publish([Enriched(review_id="falls", key="s0", paper=Paper(id="s0", abstract="Older people danced."))])
    site.run("review", "look-back", "falls")
    site.run("review", "freeze", "falls")
    site.run("feed", "add", "europepmc", "--query", "falls", "--review", "falls", "--anyway")
    Accounts(site.settings.home).add("Ada", "a made-up password")
    for train in (made_up.train_triage, made_up.train_grants, made_up.train_collections):
        train(site)
    site.send("decisions", SENT["decisions"] | {"review_id": "unborn"})
    for topic in sorted(SENT):  # the decision comes before its review
        site.send(topic, SENT[topic])
    site.wait()


def main():
    FOLDER.mkdir()  # a released one is never made again
    internal, public, enter, route = [], dict(SENT), embedded.enter, embedded.messages

    def entering(items, *rest):
        entry = enter(items := list(items), *rest)
        internal.extend([*items, *entry.changes])
        return entry

    def routing(*arguments):
        for message in route(*arguments):
            if message.topic in ("models", "alerts", "dead-letters", "triage", "grant-links") and message.value:
                public.setdefault(message.topic, json.loads(message.value))
            yield message

    with TemporaryDirectory() as folder, on_that_day():
        site = Site(Path(folder), europepmc_url="http://127.0.0.1:9")  # so that no service is asked
        with patch.object(embedded, "enter", entering), patch.object(embedded, "messages", routing):
            build(site)
        seen = survey(site)
        with site.runner() as runner:  # some kinds travel only in a backup
            internal[:0] = ledger_events(runner.store, Counter())
        site.run("backup", FOLDER / "backup.zip")
        shutil.make_archive(FOLDER / "home", "zip", site.settings.home)
    public["recommendations"] = seen["recommendations"][0]
    (FOLDER / "seen.json").write_text(json.dumps(seen) + "\n")
    (FOLDER / "public-events.json").write_text(json.dumps(public) + "\n")
    (FOLDER / "internal-events.jsonl").write_bytes(json_lines({type(one): tag(one) for one in internal}.values()))


if __name__ == "__main__":
    main()
