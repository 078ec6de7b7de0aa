import pytest

from streamproc.errors import UserError
from streamproc.formats.reading import read_bytes

RIS = "TY  - JOUR\nTI  - {0}\nAB  - {0}.\nER  -\n"
GERMAN = "Müller über die Größe der Übungen"
PLAIN = RIS.format("word " * 2000) * 30
LAYOUTS = [
    RIS,
    "title,year\n{0},2020\n",
    '[{{"title": "{0}"}}]',
    "<xml><record><titles><title>{0}</title></titles></record></xml>",
]


def titles(content, encoding=None):
    records = read_bytes(content, "made-up", encoding)
    return [item.paper.title for item in records], records.summary


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_encoding_and_line_ends_change_nothing(encoding, newline, layout):
    found, summary = titles(layout.format(GERMAN).replace("\n", newline).encode(encoding))
    assert (found, bool(summary.guessed_encoding)) == ([GERMAN], encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_far_into_a_file_is_decoded(encoding):
    assert titles((PLAIN + RIS.format(GERMAN)).encode(encoding))[0][-1] == GERMAN


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1250", "Wpływ ćwiczeń na równowagę osób starszych: przegląd badań"),
        ("cp1251", "Влияние упражнений на равновесие у пожилых людей"),
        ("cp1254", "Yaşlılarda egzersizin dengeye etkisi: çalışmaların değerlendirilmesi"),
        ("cp1256", "تأثير التمارين على التوازن لدى كبار السن"),
        ("cp932", "運動が高齢者のバランスに与える影響について"),
        ("cp949", "운동이 노인의 균형 능력에 미치는 영향"),
        ("big5", "運動對老年人平衡能力的影響之研究"),
        ("gb18030", "运动对老年人平衡能力的影响研究"),
        ("cp1253", "Η επίδραση της άσκησης στην ισορροπία των ηλικιωμένων"),
        ("cp1257", "Pratimų poveikis vyresnio amžiaus žmonių pusiausvyrai"),
        ("cp1250", "Vliv cvičení na rovnováhu, zvlášť u starších osob"),
    ],
)
def test_a_code_page_is_guessed_and_named(encoding, title):
    content = RIS.format(title).encode(encoding)
    found, summary = titles(content)
    assert found == [title]
    assert content.decode(summary.guessed_encoding) == RIS.format(title)
    assert summary.guessed_encoding in summary.warnings()[0]


@pytest.mark.parametrize("between", ["", PLAIN], ids=["near", "far"])
@pytest.mark.parametrize("order", [("utf-8", "cp1252"), ("cp1252", "utf-8"), ("utf-8-sig", "cp1252")])
def test_a_file_in_two_encodings_is_refused_before_any_record(order, between):
    first, second = (RIS.format("Müller").encode(encoding) for encoding in order)
    line = 2 if order[0] == "cp1252" else 6 + between.count("\n")
    with pytest.raises(UserError, match=f"line {line} .*encoding"):
        next(read_bytes(first + between.encode() + second, "made-up"))


@pytest.mark.parametrize("order", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_second_encoding_is_refused_however_late_it_comes(blocks_of, order):
    blocks_of(100)
    first, second = (RIS.format(GERMAN).encode(encoding) for encoding in order)
    with pytest.raises(UserError, match=r"line 802 .*encoding"):
        titles(first * 200 + second)


def test_a_named_encoding_is_used_strictly():
    found, summary = titles(RIS.format("Café").encode("cp850"), "cp850")
    assert (found, summary.guessed_encoding) == (["Café"], "")
    assert titles('{"title": "Café"}\n'.encode("cp1252"), "cp1252")[0] == ["Café"]
    with pytest.raises(UserError, match="line 2 is not in the encoding utf-8"):
        titles(RIS.format("Café").encode("cp1252"), "utf8")


@pytest.mark.parametrize("name", ["klingon", "base64", "\0", "undefined"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(UserError, match="not a known encoding"):
        titles(RIS.encode(), name)


def test_xml_is_read_in_the_encoding_that_it_declares():
    content = '<?xml version="1.0" encoding="ISO-8859-7"?>' + LAYOUTS[-1].format("Ά")
    assert titles(content.encode("iso8859-7"))[0] == ["Ά"]


def test_a_bad_byte_in_json_lines_costs_one_line(items):
    good, bad = items('{"title": "Müller"}\n'.encode() + b'{"title": "M\xfcller"}\n')
    assert (good.paper.title, bad.line, "encoding" in bad.cause) == ("Müller", 2, True)
