"""Made-up papers: each draws some words from its topic and the rest from the words of any study."""

from random import Random

import pytest

from streamproc.events.model import ModelSettings
from streamproc.events.paper import Paper
from streamproc.scoring.index import Index
from streamproc.scoring.training import Background, ReviewEvidence, train

TOPICS = {
    "falls": "falls balance gait exercise older frail hip fracture strength posture walking mobility elderly sway",
    "malaria": "malaria mosquito nets insecticide anopheles parasite vector spraying plasmodium bites larvae village",
    "coral": "coral reef bleaching ocean algae warming polyps lagoon acidification seawater atoll symbiont marine",
    "tax": "tax revenue income fiscal audit evasion firms wages tariff budget deficit payroll subsidy compliance",
}
ANY_STUDY = "study results effect method analysis data group increase measured compared significant model year sample"


@pytest.fixture(scope="session")
def made_up():
    def papers(topic, count, batch="", **fields):
        random, own = Random(topic + batch), TOPICS[topic].split()
        return [
            Paper(
                id=f"{topic}-{batch}{number}",
                title=" ".join(random.sample(own, 4)),
                abstract=" ".join(random.choices(own, k=8) + random.choices(ANY_STUDY.split(), k=12)),
                **fields,
            )
            for number in range(count)
        ]

    return papers


@pytest.fixture(scope="session")
def empty():
    return Background([])


@pytest.fixture(scope="session")
def learn(empty):
    def model(includes=(), *, excludes=(), title="", criteria="", background=empty, **settings):
        return train(ReviewEvidence(title, criteria, includes, excludes), background, ModelSettings(**settings))

    return model


@pytest.fixture(scope="session")
def match():
    def matches(model, papers, **options):
        index = Index()
        index.put("review", model)
        return index.match(papers, **options)

    return matches


@pytest.fixture(scope="session")
def scores(match):
    return lambda model, papers: [found.score for found in match(model, papers, min_score=0, reasons=False)]
