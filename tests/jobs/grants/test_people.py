import pytest

from streamproc.jobs.grants.people import person


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Jill P. Example", "Example JP"),
        ("Prof. Jill Example, PhD", "EXAMPLE, JILL P (contact)"),
        ("Ann van Dam", "van Dam AB"),
        ("Chris Müller", "Muller, Christopher"),
        ("Jean-Paul Roy", "Roy J.-P."),
        ("Иван Ли", "Ли И"),
        ("Ann Dekker", "Ann Deker"),
    ],
)
def test_spellings_of_one_name_match(one, other):
    assert person(one).may_be(person(other))


@pytest.mark.parametrize(("one", "other"), [("Jing Wang", "Jun Wang"), ("Lee AB", "Ann C. Lee"), ("Lee A", "Lee B")])
def test_namesakes_with_other_given_names_do_not(one, other):
    assert not person(one).may_be(person(other))
