from contextlib import closing

import pytest

from streamproc.errors import UserError
from streamproc.web.accounts import Accounts, is_password_of
from tests.sites import FALLS, FEBRUARY, JANUARY, MALARIA, Site


def everything(site):
    status = site.wait()
    return {
        "reviews": site.rows("review", "list"),
        "queue": site.rows("recommendations"),
        "ledger": site.rows("export", "falls"),
        "alerts": site.rows("alerts"),
        "dead letters": site.rows("dead-letters", "list"),
        "papers": sorted(paper["id"] for paper in site.topic("papers")),
        "scored": status["outcomes"]["papers_scored"],
        "parked": [(one["review_id"], one["number"]) for one in status["parked"]],
        "background": status["background"],
        "sources": site.rows("source", "list", "falls"),
        "counts": site.counts("falls"),
    }


@pytest.fixture
def busy(tmp_path):
    (tmp_path / "busy").mkdir()
    with closing(Site(tmp_path / "busy")) as site:
        site.run("review", "add", "falls", "--title", "Falls", "--decisions", FALLS)
        site.run("review", "add", "malaria", "--decisions", MALARIA, "--recall-target", "0.9")
        site.run("review", "add", "falls", "--included", site.file([{"title": "Withdrawn", "doi": "10.1000/w"}]))
        notices = [{"doi": doi, "notices": [{"kind": "retraction", "doi": doi}]} for doi in ("10.1000/w", "10.1000/x")]
        site.run("ingest", JANUARY, site.file([*notices, b"{broken"]))
        site.run("decide", "falls", "j1", "include", "--reviewer", "Ada", "--note", "Clear")
        site.send("decisions", {"review_id": "unborn", "paper": "p", "decision": "include"})
        yield site


@pytest.mark.broker
def test_a_home_moves_onto_a_cluster_and_back_with_nothing_lost(busy, cluster, tmp_path):
    before = everything(busy)
    busy.run("backup", tmp_path / "laptop.zip")
    worker = cluster.start_worker()
    cluster.run("restore", tmp_path / "laptop.zip")
    assert everything(cluster) == before

    worker.kill()  # so that what follows is still unprocessed when it is copied
    cluster.run("decide", "falls", "j2", "exclude")
    cluster.run("ingest", FEBRUARY)
    cluster.run("backup", tmp_path / "cluster.zip")
    back = Site(tmp_path, home=tmp_path / "back")
    back.run("restore", tmp_path / "cluster.zip")

    assert "b2" in back.queue("falls")
    assert back.review("falls")["excluded"] == 3
    back.run("review", "add", "unborn", "--included", back.file([{"title": "Also withdrawn", "doi": "10.1000/x"}]))
    assert back.review("unborn")["included"] == 2
    assert [alert["review_id"] for alert in back.rows("alerts")] == ["falls", "unborn"]


def test_a_restore_needs_an_empty_home_and_a_whole_file(busy, laptop, tmp_path):
    backup = tmp_path / "backup.zip"
    busy.run("backup", backup)
    with pytest.raises(UserError, match="only where there is nothing yet"):
        busy.run("restore", backup)

    whole = backup.read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:middle], whole[:middle] + bytes(50) + whole[middle + 50 :], b"hello"):
        backup.write_bytes(damaged)
        with pytest.raises(UserError, match="damaged"):
            laptop.run("restore", backup)

    backup.write_bytes(whole)
    laptop.run("restore", backup)
    assert everything(laptop) == everything(busy)


def test_users_come_back_with_their_passwords_but_never_over_a_homes_own(laptop, tmp_path):
    backup, password = tmp_path / "backup.zip", "a made-up password"
    accounts = Accounts(laptop.settings.home)
    for name in ("Asha", "Ben"):
        accounts.add(name, password)
    laptop.run("backup", backup)

    fresh = Site(tmp_path, home=tmp_path / "fresh")
    fresh.run("restore", backup)
    assert is_password_of(Accounts(fresh.settings.home).all()["Ben"], password)
    assert {path.stat().st_mode & 0o777 for path in (backup, fresh.settings.home / "accounts.json")} == {0o600}

    accounts.remove("Ben")
    laptop.run("restore", backup)
    assert laptop.rows("user", "list") == [{"name": "Asha"}]
