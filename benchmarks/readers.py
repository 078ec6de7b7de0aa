"""Times each reader against the best library for its format, or shows that a large file streams.

python -m benchmarks.readers
python -m benchmarks.readers --stream 1000

The inputs are real exports from ../shared, repeated. Most peers stop at raw fields, where our readers go on to a
checked paper and its decisions, so the table also gives each ratio with the cost of that check added to the peer.
"""

import argparse
import csv
import gzip
import io
import resource
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import orjson

from streamproc.events.paper import Paper
from streamproc.events.wire import plain, validate
from streamproc.formats.reading import read
from streamproc.formats.records import Reading
from streamproc.formats.writing import write_papers

SAMPLES = Path("../shared/samples")
MEGABYTE = 1_000_000


def repeated(sample: str, size: int, opening: bytes = b"", closing: bytes = b"") -> Iterator[bytes]:
    """The sample with its records, from the first `opening` to the last `closing`, repeated to `size` bytes."""
    data = (SAMPLES / sample).read_bytes().removeprefix(b"\xef\xbb\xbf")
    data = gzip.decompress(data) if sample.endswith(".gz") else data
    start, end = data.index(opening), data.rindex(closing) + len(closing)
    yield data[:start]
    for _ in range(size // (end - start) + 1):
        yield data[start:end] + b"\n"
    yield data[end:]


def ris(size: int) -> Iterator[bytes]:
    return repeated("ris/blue_light.ris", size)


def pubmed_xml(size: int) -> Iterator[bytes]:
    return repeated("pubmed_update/nlm_sample_2019.xml.gz", size, b"<PubmedArticle>", b"</PubmedArticle>")


def converted(format: str, copies: int) -> list[bytes]:
    papers = [item.paper for item in read(SAMPLES / "ris/blue_light.ris") if isinstance(item, Reading)]
    out = io.BytesIO()
    write_papers(((paper, (), {}) for paper in papers * copies), format, out)
    return [out.getvalue()]


def with_orjson(path: Path) -> Iterable[object]:
    with path.open("rb") as file:
        yield from map(orjson.loads, file)


def with_rispy(path: Path) -> Iterable[object]:
    import rispy

    return rispy.load(path, encoding="utf-8")


def with_medline(path: Path) -> Iterable[object]:
    from Bio import Medline

    with path.open(encoding="utf-8") as file:
        yield from Medline.parse(file)


def with_entrez(path: Path) -> Iterable[object]:
    from Bio import Entrez

    with path.open("rb") as file:
        return Entrez.read(file, validate=False)["PubmedArticle"]


def with_pubmed_parser(path: Path) -> Iterable[object]:
    from pubmed_parser import parse_medline_xml

    packed = path.with_suffix(".xml.gz")  # it reads nothing else; stored, so that unpacking costs next to nothing
    if not packed.exists():
        packed.write_bytes(gzip.compress(path.read_bytes(), compresslevel=0))
    return parse_medline_xml(str(packed), reference_list=True)


def with_lxml(path: Path) -> Iterable[object]:
    from lxml import etree

    for _, record in etree.iterparse(path, tag="record"):
        yield {field.tag: "".join(field.itertext()) for field in record}
        record.clear()


def with_wosfile(path: Path) -> Iterable[object]:
    import wosfile

    return wosfile.records_from(str(path))


def with_bibtexparser(path: Path) -> Iterable[object]:
    import bibtexparser

    return bibtexparser.parse_file(str(path)).blocks


def with_csv(path: Path) -> Iterable[object]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def with_calamine(path: Path) -> Iterable[object]:
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).iter_rows()


def cases(size: int) -> Iterator[tuple[str, str, Callable[[Path], Iterable[object]], Iterable[bytes]]]:
    yield "JSON Lines", "orjson", with_orjson, converted("jsonl", 100)
    yield "RIS", "rispy", with_rispy, ris(size)
    yield "MEDLINE", "Bio.Medline", with_medline, repeated("nbib/blue_light.nbib", size)
    yield "PubMed XML", "Bio.Entrez", with_entrez, pubmed_xml(size)
    yield "PubMed XML", "pubmed-parser", with_pubmed_parser, pubmed_xml(size)
    yield "EndNote XML", "lxml", with_lxml, repeated("endnote_xml/blue_light.xml", size, b"<record>", b"</record>")
    yield "Web of Science", "wosfile", with_wosfile, repeated("wos/wos_plaintext.txt", size, b"PT J", b"\nER")
    yield "BibTeX", "bibtexparser", with_bibtexparser, repeated("bibtex/scopus_colrev.bib", size // 4)
    yield "CSV", "csv", with_csv, converted("csv", 40)
    yield "XLSX", "calamine", with_calamine, converted("xlsx", 20)


def cpu_time() -> float:
    """With that of the process in which a workbook is opened."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cpu_seconds(work: Callable[..., Iterable[object]], *arguments: object) -> float:
    times = []
    for _ in range(3):
        start = cpu_time()
        for _ in work(*arguments):
            pass
        times.append(cpu_time() - start)
    return min(times)


def save(blocks: Iterable[bytes], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(blocks)


def compare(path: Path) -> None:
    print("| Format | Papers a CPU second | Peer | Speed over the peer's | Over the peer's with the check |")
    print("|---|--:|---|--:|--:|")
    for name, peer_name, peer, blocks in cases(8 * MEGABYTE):
        save(blocks, path)
        papers = [plain(item.paper) for item in read(path) if isinstance(item, Reading)]
        ours, checking = cpu_seconds(read, path), cpu_seconds(map, lambda fields: validate(Paper, fields), papers)
        try:
            theirs = cpu_seconds(peer, path)
            ratios = f"{theirs / ours:.2f} | {(theirs + checking) / ours:.2f}"
        except ImportError:
            ratios = "not installed | "
        print(f"| {name} | {len(papers) / ours:,.0f} | {peer_name} | {ratios} |", flush=True)


def stream(path: Path, size: int) -> None:
    for name, blocks in (("RIS", ris(size)), ("PubMed XML", pubmed_xml(size))):
        save(blocks, path)
        start = time.process_time()
        papers = sum(isinstance(item, Reading) for item in read(path))
        seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        megabytes = path.stat().st_size / MEGABYTE
        print(f"{name}: {megabytes:,.0f} MB, {papers:,} papers, {seconds:.0f} CPU s, peak {peak:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stream", type=int, metavar="MB", help="read files of this size and report peak memory")
    megabytes = parser.parse_args().stream
    with tempfile.TemporaryDirectory() as folder:
        if megabytes:
            stream(Path(folder) / "papers", megabytes * MEGABYTE)
        else:
            compare(Path(folder) / "papers")


if __name__ == "__main__":
    main()
