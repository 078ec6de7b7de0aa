"""Papers in the forms that models read. Each form is made once, when first needed, and shared by all reviews."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from streamproc.events.paper import Paper
from streamproc.scoring import audit
from streamproc.scoring.formula import Flags
from streamproc.text.vectors import ReadTexts, TextOptions, Vectors, read, vectorise, vectorise_labels

FIELDS = ("title", "abstract", "authors", "topics", "references", "cited_by", "journal", "pico")


class PaperBatch:
    def __init__(self, papers: Sequence[Paper], options: TextOptions) -> None:
        self.papers = papers
        self.options = options
        self._fields: dict[str, Vectors] = {}

    @cached_property
    def reading(self) -> ReadTexts:
        return read([(paper.title, paper.abstract) for paper in self.papers], self.options)

    @property
    def vectors(self) -> Vectors:
        return self.reading.vectors

    @cached_property
    def title_only(self) -> Flags:
        return np.array([not paper.abstract.strip() for paper in self.papers], np.bool_)

    @cached_property
    def lots(self) -> audit.Lots:
        return audit.lots(map(audit.name_of, self.papers))

    def field(self, name: str) -> Vectors:
        """The vectors of one of `FIELDS` alone."""
        if name not in self._fields:
            values = [getattr(paper, name) for paper in self.papers]
            if name in ("title", "abstract"):
                self._fields[name] = vectorise([("", value) for value in values], self.options)
            else:
                self._fields[name] = vectorise_labels([value] if name == "journal" else value for value in values)
        return self._fields[name]
