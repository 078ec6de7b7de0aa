"""What reading a file showed about it, for a receipt on which a wrong or damaged file stands out."""

from dataclasses import dataclass, field

from streamproc.events.paper import Paper
from streamproc.formats.records import excerpt

SHOWN_TITLES = 3


@dataclass(slots=True)
class FileSummary:
    format: str = ""
    is_table: bool = False
    guessed_encoding: str = ""
    """Empty if the file is Unicode, or its encoding was given."""
    may_be_cut_off: bool = False
    skipped_sheets: list[str] = field(default_factory=list)
    papers: int = 0
    with_abstract: int = 0
    with_year: int = 0
    with_doi: int = 0
    described: int = 0
    """How many papers have anything beside a title by which to tell that they are papers."""
    titles: list[str] = field(default_factory=list)
    """The first few."""

    def count(self, paper: Paper) -> None:
        self.papers += 1
        if paper.abstract:
            self.with_abstract += 1
        if paper.year:
            self.with_year += 1
        if paper.doi:
            self.with_doi += 1
        if paper.abstract or paper.year or paper.doi or paper.pmid or paper.authors or not paper.title:
            self.described += 1
        if len(self.titles) < SHOWN_TITLES and paper.title:
            self.titles.append(excerpt(paper.title))

    def description(self) -> str:
        """One line, such as "RIS: 90% with an abstract, 100% with a year, 75% with a DOI"."""
        if not self.papers:
            return self.format
        counts = {"an abstract": self.with_abstract, "a year": self.with_year, "a DOI": self.with_doi}
        return f"{self.format}: " + ", ".join(f"{self._share(count)}% with {what}" for what, count in counts.items())

    def warnings(self) -> list[str]:
        """What a person should check before trusting the import."""
        warnings = []
        if self.may_be_cut_off:
            warnings.append("The file may be cut off. Compare its number of records with your search's.")
        if self.guessed_encoding:
            warnings.append(
                f"It is not Unicode, and its encoding was guessed as {self.guessed_encoding}. "
                "If letters look wrong, give the file again and name its encoding."
            )
        if self.skipped_sheets:
            warnings.append(f"Sheets without papers were passed over: {excerpt(', '.join(self.skipped_sheets))}.")
        if self.is_table and self.papers and not self.described:
            warnings.append("No record has an abstract, author, year, DOI or PubMed id. Check that these are papers.")
        return warnings

    def _share(self, count: int) -> int:
        """Only none is 0%, and only all is 100%."""
        percent = round(100 * count / self.papers)
        return min(max(percent, 1), 99) if 0 < count < self.papers else percent
