"""A made-up funder: each grant has a holder, a student and a topic, and holders have two grants each."""

import random
from itertools import product

import pytest

from streamproc.events.paper import Paper
from streamproc.jobs.grants.events import Grant
from streamproc.jobs.grants.labels import FundedPaper
from streamproc.jobs.grants.training import train

WORDS = ["".join(letters) for letters in product("bdfgkm", "aiou", "lnrt", "aou", "xz")]
GRANTS = 12


def topic(number):
    return WORDS[20 * number : 20 * number + 20]


def made_up_paper(serial, number):
    rng = random.Random(serial)
    holder = [f"{WORDS[number // 2].title()} A"] if serial % 5 else []
    return Paper(
        id=f"p{serial:04}",
        title=" ".join(rng.sample(topic(number), 3)),
        abstract=" ".join(rng.sample(topic(number), 5) + rng.sample(WORDS, 20)),
        authors=(f"{WORDS[100 + number].title()} S", *holder),
        year=2016 + serial // 40 % 5,
    )


@pytest.fixture(scope="session")
def grants():
    return [
        Grant(
            id=f"CA{100000 + number}",
            abstract=" ".join(topic(number)),
            holders=[f"Ann {WORDS[number // 2].title()}"],
            start="2015-01-01",
            end="2021-12-31",
            scheme="fellowship" if number % 3 else "centre",
        )
        for number in range(GRANTS)
    ]


@pytest.fixture(scope="session")
def papers(grants):
    return [
        FundedPaper(
            made_up_paper(serial, serial % GRANTS), (grants[serial % GRANTS].id,), {"Country": "AB"[serial % 2]}
        )
        for serial in range(120)
    ]


@pytest.fixture(scope="session")
def new_papers():
    """One for each grant, in order."""
    return [made_up_paper(1001 + number, number) for number in range(GRANTS)]


@pytest.fixture(scope="session")
def model(grants, papers):
    return train(grants, papers)
