"""What a form has done, kept for the page that it leads to. Reloading that page then sends nothing again."""

import secrets
from threading import Lock
from typing import Any

_MOST = 200


class FormOutcomes:
    """Only the latest are kept, in memory. A page whose outcome has gone is shown without it."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], dict[str, Any]] = {}
        self._lock = Lock()

    def keep(self, path: str, outcome: dict[str, Any]) -> str:
        """Return the token under which the page at this path, and no other, finds it."""
        token = secrets.token_urlsafe(12)
        with self._lock:
            self._kept[path, token] = outcome
            if len(self._kept) > _MOST:
                del self._kept[next(iter(self._kept))]
        return token

    def get(self, path: str, token: str) -> dict[str, Any]:
        return self._kept.get((path, token), {})
