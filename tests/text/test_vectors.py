import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from streamproc.text.stop_words import STOP_WORDS
from streamproc.text.vectors import TextOptions, read, vectorise, vectorise_labels

DEFAULT = TextOptions()
WORDS = st.lists(st.sampled_from(["Falls", "falls", "of", "the", "hip", "x", "b12", "2019", "gait", "κάταγμα"]))


def terms(text, options=DEFAULT):
    return vectorise([("", text)], options).terms.tolist()


def words(text, options=DEFAULT):
    reading = read([("", text)], options)
    return tuple(reading.words(np.arange(len(reading.vectors.terms))))


@given(WORDS, WORDS, st.sampled_from([" ", ", ", "-", "\n", "—"]))
def test_weights_agree_with_scikit_learn(title, abstract, gap):
    title, abstract = gap.join(["balance", *title]), gap.join(abstract)
    oracle = TfidfVectorizer(use_idf=False, sublinear_tf=True, stop_words=sorted(STOP_WORDS))
    row = oracle.fit_transform([f"{title} {title} {title} {abstract}"]).toarray()[0]
    options = TextOptions(keep_numbers=True, word_forms="words")
    expected = {terms(word, options)[0]: row[column] for word, column in oracle.vocabulary_.items()}

    vectors = vectorise([(title, abstract)], options)

    assert dict(zip(vectors.terms.tolist(), vectors.weights.tolist(), strict=True)) == pytest.approx(expected, abs=1e-6)


@given(st.lists(st.tuples(st.text(), st.text()), max_size=6))
def test_any_text_gives_the_same_unit_vector_alone_and_in_a_batch(documents):
    together = vectorise(documents * 30, DEFAULT)
    for row, document in enumerate(documents, start=29 * len(documents)):
        alone, part = vectorise([document], DEFAULT), slice(*together.bounds[row : row + 2])
        assert together.terms[part].tolist() == alone.terms.tolist()
        assert together.weights[part].tolist() == alone.weights.tolist()
        assert np.linalg.norm(alone.weights) == pytest.approx(1 if len(alone.terms) else 0, abs=1e-5)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("studies", "study"),
        ("screened", "screening"),
        ("viruses", "virus"),
        ("randomised", "randomization"),
        ("Sjögren", "SJOGREN"),
        ("cafe\u0301", "café"),
        ("ﬁbrosis", "fibrosis"),
        ("ｆａｌｌｓ", "falls"),
        ("hyper\u00adtension", "hypertension"),
        ("ДИАБЕТ", "диабет"),
        ("سُكَّر", "سكر"),
    ],
)
def test_spellings_of_one_word_are_one_term(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("糖尿病", "二型糖尿病患者的运动治疗"),
        ("リハビリ", "脳卒中後のリハビリテーション"),
        ("당뇨병", "당뇨병을 가진 환자"),
        ("เบาหวาน", "ผู้ป่วยโรคเบาหวานชนิดที่สอง"),
        ("मधुमेह", "रोगियों में मधुमेह का उपचार"),
        ("HIV", "感染HIV的患者"),
    ],
)
def test_a_word_is_found_in_a_sentence_of_any_script(word, sentence):
    assert terms(word)[0] in terms(sentence)


def test_every_stop_word_is_dropped_unless_asked_for():
    assert terms(" ".join(STOP_WORDS)) == []
    assert words("the falls", TextOptions(keep_stop_words=True)) == ("the", "falls")


def test_numbers_are_dropped_unless_asked_for():
    assert words("B12 in 2019") == ("b12",)
    assert words("B12 in 2019", TextOptions(keep_numbers=True)) == ("b12", "2019")


def test_lemmas_join_irregular_forms_and_plain_words_join_none():
    assert words("mice mouse", TextOptions(word_forms="lemmas")) == ("mouse",)
    assert words("fall falls", TextOptions(word_forms="words")) == ("fall", "falls")


def test_a_huge_text_keeps_every_term_and_count():
    vectors = vectorise([("", " ".join(f"w{n}" for n in range(20_000)) + " w0" * 999)], DEFAULT)
    assert len(vectors.terms) == 20_000
    assert vectors.weights[0] / vectors.weights[1] == pytest.approx(1 + np.log(1000))


def test_labels_match_whole_and_in_any_case():
    vectors = vectorise_labels([["Li, Wei", "li, wei ", ""], [], ["Li, Wei", "Wei, Li"]])
    assert vectors.sizes.tolist() == [1, 0, 2]
    assert vectors.terms[0] in vectors.terms[1:]
