"""The XML of the WHO's International Clinical Trials Registry Platform."""

from collections.abc import Iterable

from streamproc.events.paper import Paper
from streamproc.formats.elements import Element, element_reading, text_of
from streamproc.formats.field_names import NO_VALUE
from streamproc.formats.records import Item, paper_of
from streamproc.formats.trials import registration_fields
from streamproc.formats.vendors import TRIAL_REGISTERS

NAME = "WHO ICTRP XML"
ROOTS = ("Trials_downloaded_from_ICTRP",)
TAGS = ("Trial",)


def items_in(trial: Element) -> Iterable[Item]:
    return [element_reading(to_paper, trial)]


def to_paper(trial: Element) -> Paper:
    texts = {str(field.tag): [text] for field in trial if (text := text_of(field)) not in NO_VALUE}
    return paper_of(registration_fields(TRIAL_REGISTERS.translate(texts)))
