"""The flow diagrams of a report's page, as pictures."""

import re

import font_source_sans_pro
import resvg_py

_PIXELS_A_UNIT = 3  # at least 300 to the inch, at any width that fits a page
_DIAGRAM = re.compile(r"<svg\b.*?</svg>", re.S)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def as_xml_text(page: str) -> str:
    """SVG and Word cannot hold control characters."""
    return _NOT_IN_XML.sub(" ", page)


def diagrams_in(page: str) -> list[str]:
    """People's text is escaped in a page, so it cannot pass for a tag."""
    return _DIAGRAM.findall(as_xml_text(page))


def as_png(svg: str) -> bytes:
    """A font comes with the program, since a server may have none."""
    fonts = [font_source_sans_pro.font_files_ttf[name] for name in ("SourceSansPro", "SourceSansProBold")]
    return resvg_py.svg_to_bytes(
        svg_string=svg, zoom=_PIXELS_A_UNIT, background="#fff", font_files=fonts, sans_serif_family="Source Sans Pro"
    )
