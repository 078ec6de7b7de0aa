"""What a service's error says, without the page or the JSON around it."""

from contextlib import suppress
from typing import Any

import orjson
from lxml import etree, html

from streamproc.formats.records import excerpt

_LONGEST_READ = 100_000
_MESSAGE_KEYS = ("error", "ERROR", "errMsg", "message", "reason", "esearchresult")


def error_text(body: bytes) -> str:
    """Empty if the body holds no words for a person, as half of a result does not."""
    body = body[:_LONGEST_READ].strip()
    if body.startswith((b"{", b"[")):
        with suppress(orjson.JSONDecodeError):
            return excerpt(": ".join(dict.fromkeys(_messages(orjson.loads(body), depth=4))))
        return ""
    if b"<" in body and b">" in body:
        with suppress(etree.LxmlError):
            return excerpt(_headline(html.document_fromstring(body.decode(errors="replace").encode())))
        return ""
    return excerpt(body) if b"\0" not in body else ""


def _messages(value: Any, depth: int) -> list[str]:
    if isinstance(value, str):
        return [value] if "<" not in value else []
    parts = [value.get(key) for key in _MESSAGE_KEYS] if isinstance(value, dict) else value
    return [text for part in parts for text in _messages(part, depth - 1)] if depth and isinstance(parts, list) else []


def _headline(page: html.HtmlElement) -> str:
    etree.strip_elements(page, "script", "style")
    found = (element for tag in ("error", "title", "h1", "body") for element in page.iter(tag))
    text = next(filter(None, (" ".join(element.text_content().split()) for element in found)), "")
    return text if "<" not in text else ""
