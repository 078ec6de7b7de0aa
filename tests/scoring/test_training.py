import gzip
import json
from random import Random
from string import ascii_lowercase

import numpy as np
import pytest

from streamproc.errors import UserError
from streamproc.events.model import ModelSettings, Outlook
from streamproc.events.paper import Paper
from streamproc.events.wire import validate
from streamproc.scoring.calibration import shipped_calibration
from streamproc.scoring.changes import changed_outlook, regression
from streamproc.scoring.model import Model
from streamproc.scoring.training import Background, ReviewEvidence, train


def test_a_stream_all_on_the_topic_is_all_sent(learn, match, made_up):
    stream = made_up("falls", 300, "new")
    model = learn(made_up("falls", 12), background=Background(stream))
    sent = [found.paper for found in match(model, stream + made_up("tax", 20))]
    assert len(sent) >= 0.95 * 300
    assert max(sent) < 300


def test_more_of_the_topic_in_the_stream_never_makes_the_threshold_jump(learn, made_up):
    broad, own = made_up("tax", 200) + made_up("coral", 200), made_up("falls", 400, "new")
    models = [learn(made_up("falls", 30), background=Background(broad + own[:n])) for n in (0, 10, 35, 100, 400)]
    assert np.abs(np.diff([model.threshold for model in models])).max() < 0.08


def test_the_outlook_gives_recall_and_load_once_there_is_enough_to_tell(learn, made_up):
    stream = made_up("falls", 8, "new") + made_up("tax", 200) + made_up("coral", 192)
    outlook = learn(made_up("falls", 30), background=Background(stream)).outlook
    low, high = outlook.recall_interval
    assert 0.8 < low < 0.95 <= outlook.recall < high <= 1
    assert (outlook.sent_per_thousand, outlook.caveat) == (20, "")
    assert learn(made_up("falls", 30)).outlook.sent_per_thousand is None


def test_one_odd_include_does_not_flood(learn, match, made_up):
    model = learn([*made_up("falls", 15), Paper(title="Proceedings of the annual meeting")])
    assert match(model, made_up("tax", 50) + made_up("coral", 50)) == []


def test_excluding_papers_lowers_their_like(learn, scores, made_up):
    def sensors(batch):
        return [p.model_copy(update={"title": "Wrist sensor detects falls"}) for p in made_up("falls", 5, batch)]

    before, after = (learn(made_up("falls", 10), excludes=excludes) for excludes in ([], sensors("old")))
    assert np.less(scores(after, sensors("new")), scores(before, sensors("new"))).all()


def test_a_title_alone_learns_more_words_from_the_stream(learn, match, made_up):
    stream, paper = made_up("falls", 9) + made_up("tax", 300), Paper(title="Posture, sway and gait")
    assert not match(learn(title="Exercise against falls in older people"), [paper])
    assert match(learn(title="Exercise against falls in older people", background=Background(stream)), [paper])


@pytest.mark.parametrize(
    ("includes", "relevant", "unrelated"),
    [
        (
            ["糖尿病患者的运动治疗", "运动对糖尿病血糖的影响", "老年糖尿病运动干预"],
            "有氧运动与糖尿病",
            "珊瑚礁白化与海洋变暖",
        ),
        (["การออกกำลังกายในโรคเบาหวาน", "เบาหวานกับการออกกำลังกาย"], "ผู้ป่วยเบาหวานที่ออกกำลังกาย", "ภาษีเงินได้นิติบุคคล"),
        (["Лечение диабета метформином", "Метформин при диабете"], "Метформин и диабет", "Коралловые рифы"),
    ],
)
def test_a_review_in_another_script_works(includes, relevant, unrelated, learn, match):
    [found] = match(learn([Paper(title=title) for title in includes]), [Paper(title=relevant), Paper(title=unrelated)])
    assert found.paper == 0
    assert found.reasons["terms"][0] in relevant.lower()


@pytest.mark.parametrize("field", ["authors", "topics", "references", "cited_by", "pico", "journal"])
def test_multi_feature_counts_a_shared_field_and_forgives_a_missing_one(field, learn, scores, made_up):
    shared, other = ("Same", "Other") if field == "journal" else (("Same",), ("Other",))
    model = learn(made_up("falls", 8, **{field: shared}), model="multi-feature")
    with_it, with_other, without = (made_up("tax", 1, **f)[0] for f in ({field: shared}, {field: other}, {}))
    assert scores(model, [with_it]) > scores(model, [with_other]) == scores(model, [without])


def test_thousands_of_labels_give_a_working_model(learn, match, made_up):
    model = learn(made_up("falls", 3000), excludes=made_up("tax", 3000))
    assert len(match(model, made_up("falls", 20, "new") + made_up("coral", 20))) in range(18, 21)


def test_a_folder_that_holds_no_encoder_is_named(learn, made_up, tmp_path):
    pytest.importorskip("sentence_transformers", reason="needs the transformers extra")
    with pytest.raises(UserError, match="check its name or folder"):
        learn(made_up("falls", 5), model="embeddings", encoder=str(tmp_path))


def test_a_model_from_a_newer_release_is_refused(learn, made_up):
    with pytest.raises(UserError, match="upgrade"):
        Model.from_bytes(learn(made_up("falls", 5)).to_bytes().replace(b'"format":2', b'"format":3', 1))


def test_more_labels_or_another_target_are_no_regression(learn, made_up):
    includes = made_up("falls", 30)
    old, new = learn(includes[:15]), learn(includes, recall_target=0.5)
    assert regression(old, new, ReviewEvidence("", "", includes, [])) is None


def test_a_model_that_loses_held_out_includes_is_a_regression(learn):
    """The includes share only a number, which the new settings drop."""
    includes = [Paper(title=f"9071 w{n}x") for n in range(12)]
    old, new = learn(includes, numbers="keep"), learn(includes)
    assert "0 of 12 held-out includes and the old one found 12" in regression(
        old, new, ReviewEvidence("", "", includes, [])
    )


@pytest.mark.parametrize("kind", ["blend", "neighbours", "centroid", "multi-feature"])
def test_real_reviews_get_about_the_recall_they_ask_for(kind, shared, learn, match):
    reviews = []
    for path in sorted((shared / "data/reviews").glob("C[Ea]*.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            reviews.append([validate(Paper, record) for record in map(json.loads, lines) if record.get("title")])
    for target in (0.8, 0.95):
        models = [learn(papers[::2], model=kind, recall_target=target) for papers in reviews]
        recalls = [len(match(m, papers[1::2])) / len(papers[1::2]) for m, papers in zip(models, reviews, strict=True)]
        assert target - 0.04 < np.mean(recalls) < target + 0.17


@pytest.mark.parametrize(("includes", "least"), [(5, 0.65), (20, 0.85), (100, 0.9)])
def test_a_very_broad_review_is_sent_most_of_its_papers_and_expects_about_what_it_gets(
    includes, least, shared, learn, match
):
    with gzip.open(shared / "data/topics/ohsumed.jsonl.gz") as lines:
        records = list(map(json.loads, lines))
    Random(1).shuffle(records)
    papers = [Paper(id=one["id"], title=one["title"], abstract=one["abstract"]) for one in records]
    background, found, expected = Background(papers[:2000]), [], []
    for disease in ("C04", "C06", "C08", "C12", "C14", "C20"):
        rows = [row for row, one in enumerate(records) if disease in one["labels"]]
        model = learn([papers[row] for row in rows[-includes:]], background=background)
        later = [papers[row] for row in rows if row < 2000]
        found.append(len(match(model, later)) / len(later))
        expected.append(model.outlook.recall)
    assert np.mean(found) > least
    if includes >= 10:
        assert np.mean(found) == pytest.approx(np.mean(expected), abs=0.06)


def test_a_broad_review_is_not_sent_papers_that_share_no_word_with_it(learn, match):
    random, words = Random(0), [f"word{letter}{other}" for letter in ascii_lowercase for other in ascii_lowercase]
    papers = [Paper(id=str(n), title="Study", abstract=" ".join(random.choices(words, k=40))) for n in range(1020)]
    model = learn(papers[:20], background=Background(papers[20:]))
    assert len(match(model, papers[20:])) > 200
    assert not match(model, [Paper(id="empty"), Paper(id="other", title="Schlafstörungen bei Schichtarbeit")])


def test_includes_that_belie_the_usual_curve_lower_the_threshold_until_the_estimate_is_the_target():
    calibration, usual = shipped_calibration("blend"), np.linspace(1.5, 4, 100)
    held_out = (np.append(np.linspace(0.7, 1, weak), usual[weak:]) for weak in range(31))
    curves = [calibration.recall_curve(strengths, 100, 15) for strengths in held_out]
    thresholds = [curve.threshold(0.95) for curve in curves]
    assert min(curve.recall(t) for curve, t in zip(curves, thresholds, strict=True)) == pytest.approx(0.95)
    assert thresholds[0] > 1.1 > 0.9 > thresholds[-1]
    assert thresholds == sorted(thresholds, reverse=True)


def test_misses_that_were_measured_lower_the_threshold(made_up, empty):
    evidence = [ReviewEvidence("", "", made_up("falls", 20), [], factor) for factor in (1, 2)]
    usual, corrected = (train(one, empty, ModelSettings()) for one in evidence)
    assert corrected.threshold < usual.threshold
    assert corrected.expected_miss < usual.expected_miss < 0.05


def test_a_large_change_of_load_or_recall_is_told_and_a_small_one_is_not():
    old = Outlook(recall=0.95, sent_per_thousand=4)
    assert changed_outlook(old, Outlook(recall=0.94, sent_per_thousand=7)) is None
    assert changed_outlook(old, Outlook()) is None
    assert "from 4 to 1.5 papers" in changed_outlook(old, Outlook(recall=0.95, sent_per_thousand=1.5))
    assert "from 95% to 88%" in changed_outlook(old, Outlook(recall=0.88, sent_per_thousand=4))


def test_includes_that_no_threshold_can_reach_are_counted_as_missed_and_bring_no_flood(learn, made_up):
    odd = [Paper(id=f"odd{n}", title=f"odd{n}word odd{n}term") for n in range(15)]
    usual, with_odd = learn(made_up("falls", 135)), learn([*made_up("falls", 135), *odd])
    assert with_odd.outlook.recall == pytest.approx(0.9, abs=0.02)
    assert with_odd.threshold > 0.5 * usual.threshold


def test_the_outlook_says_when_recall_will_fall_short(learn, made_up):
    odd = [Paper(id=f"odd{n}", title=f"odd{n}word odd{n}term") for n in range(10)]
    outlook = learn([*made_up("falls", 15), *odd]).outlook
    assert outlook.recall < 0.9
    assert "likely to fall short" in outlook.caveat
