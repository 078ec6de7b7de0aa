"""LaTeX as plain text."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from streamproc.formats.values import one_line

# A symbol, or an accent and its letter. Each is converted alone, because exports leave % $ and & unescaped
# in text that is not LaTeX at all, and a real LaTeX parser would drop what follows them.
_COMMAND = re.compile(
    r"""\\(?:['"`^~=.]\s?|[cvuHkrdb](?:\s|(?=\{)))(?:\{\\?[a-zA-Z]\}|\\[ij]\b|[a-zA-Z])"""
    r"|\\[a-zA-Z]+(?:\{\}| )?|\\.|[{}]"
)


def without_latex(text: str) -> str:
    if "\\" in text or "{" in text:
        text = _COMMAND.sub(lambda found: _symbol(found[0]), text)
    return one_line(text)


@lru_cache(maxsize=4096)
def _symbol(command: str) -> str:
    if command in "{}":
        return ""
    if len(command) == 2 and command[1] in "%&_$#{}":
        return command[1]
    if command[1:].strip("{} ") in ("textit", "textbf", "emph", "textsc", "textrm", "mathrm", "url", "href", "mbox"):
        return ""
    try:
        return _converter()(command)
    except ValueError, TypeError, LookupError, AttributeError:  # a command that needs its arguments
        return " "


@cache
def _converter() -> Callable[[str], str]:
    from pylatexenc.latex2text import LatexNodes2Text  # type: ignore[import-untyped]

    convert: Callable[[str], str] = LatexNodes2Text().latex_to_text
    return convert
