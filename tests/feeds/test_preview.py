"""A query is tried when its feed is added."""

import pytest
from typer.testing import CliRunner

from streamproc.cli.main import app
from streamproc.errors import UserError
from tests.feeds.services import Reply, article, efetch, esearch, europepmc, openalex, title, trials, work


def add(laptop, service, *options):
    """What the command says beside the feed's id."""
    arguments = ["feed", "add", service, "--query", "falls", *options]
    return CliRunner().invoke(app, arguments, env=laptop.environment(), catch_exceptions=False).stderr


@pytest.mark.parametrize("service", ["pubmed", "europepmc", "openalex", "clinicaltrials"])
def test_the_count_and_the_first_titles_are_shown(laptop, services, service):
    services.on("/pubmed/esearch", esearch([1], 1_234))
    services.on("/pubmed/efetch", efetch(article(1)))
    services.on("/europepmc", europepmc([1], 1_234))
    services.on("/openalex", openalex(work(1, title(1))) | {"meta": {"count": 1_234}})
    services.on("/clinicaltrials", trials([1], 1_234))
    assert f"The search finds 1,234 in all, of any date.\n  {title(1)}\n" in add(laptop, service)
    assert laptop.topic("papers") == []


@pytest.mark.parametrize("errors", [{"phrasesnotfound": ["falsl"]}, {"fieldsnotfound": ["falsl"]}])
def test_a_term_that_pubmed_cannot_use_is_refused_unless_the_user_insists(laptop, services, errors):
    services.on("/pubmed/esearch", esearch([], errorlist=errors))
    with pytest.raises(UserError, match=r"falsl.*--anyway"):
        add(laptop, "pubmed")
    assert laptop.rows("feed", "list") == []
    assert "finds nothing" in add(laptop, "pubmed", "--anyway")


def test_a_phrase_that_pubmed_does_not_know_is_named(laptop, services):
    services.on("/pubmed/esearch", esearch([], warninglist={"quotedphrasesnotfound": ['"fal risk"']}))
    assert 'does not know the phrase "fal risk"' in add(laptop, "pubmed")


def test_a_query_that_the_service_rejects_is_refused(laptop, services):
    services.on("/clinicaltrials", Reply("Error parsing query in Other terms", 400))
    with pytest.raises(UserError, match="Error parsing query"):
        add(laptop, "clinicaltrials")


def test_a_service_that_is_down_is_asked_once_and_the_feed_is_added(laptop, services):
    services.on("/europepmc", Reply(b"", 503))
    assert "could not be tried" in add(laptop, "europepmc")
    assert (len(services.requests), len(laptop.rows("feed", "list"))) == (1, 1)
