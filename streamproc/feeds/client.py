"""The one HTTP client: it keeps each service's pace, tries again, and lets no API key into a message."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Lock
from time import monotonic, sleep, time
from typing import NamedTuple

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from streamproc.errors import UserError
from streamproc.feeds.error_text import error_text
from streamproc.settings import Settings

Parameters = Mapping[str, str | int]

ATTEMPTS = 5
MAX_WAIT_SECONDS = 300  # OpenAlex paces a new account by five minutes at a time
MAX_REPLY_BYTES = 300_000_000
MAX_REPLY_SECONDS = 1_800
_IMPATIENT_SECONDS = 20

_ERROR_NUMBER = re.compile(r"\[(?:Errno|WinError) -?\d+\] ")
_FREE_AT: dict[str, float] = {}
"""When each address may next be asked. The retractions feed asks PubMed and Crossref beside their own feeds."""
_TURNS = Lock()

_ODD_REPLY = (AttributeError, LookupError, SyntaxError, TypeError, ValueError)
# OpenAlex says these with a 429.
_SPENT = (b"insufficient budget", b"daily_budget")
_NOT_IN_PLAN = b"plan upgrade required"


class Host(NamedTuple):
    name: str
    address: str
    seconds_apart: float
    bearer: str = ""


class ServiceError(UserError):
    """A service did not give what was asked of it."""


class NoSuchRecordError(ServiceError):
    pass


class QueryError(ServiceError):
    """The service refused the request as it was put."""


class _PassingError(Exception):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class Client:
    """For one thread. It makes one request at a time, which is all that some services allow."""

    def __init__(self, settings: Settings, *, patient: bool = True) -> None:
        """One that is not patient is for a person who is waiting: it soon gives up."""
        self.settings = settings
        self._attempts, self._longest_reply = (ATTEMPTS, MAX_REPLY_SECONDS) if patient else (1, _IMPATIENT_SECONDS)
        self._http = httpx.Client(
            headers={"User-Agent": "streamproc"},
            timeout=httpx.Timeout(90, connect=15) if patient else httpx.Timeout(_IMPATIENT_SECONDS, connect=5),
            follow_redirects=True,
        )
        keys = (settings.pubmed_api_key, settings.openalex_api_key)
        self._keys = [key.get_secret_value().encode() for key in keys if key]

    def close(self) -> None:
        self._http.close()

    def ask[T](
        self, host: Host, path: str, parameters: Parameters, parse: Callable[[bytes], T], *, post: bool = False
    ) -> T:
        """A reply that `parse` rejects is asked for again: a 200 can hold an error, or half a page."""

        def backoff(state: RetryCallState) -> float:
            error = state.outcome and state.outcome.exception()
            return max(2.0**state.attempt_number, error.wait if isinstance(error, _PassingError) else 0)

        given = {name: value for name, value in parameters.items() if value != ""}
        retrying = Retrying(sleep, stop_after_attempt(self._attempts), backoff, retry_if_exception_type(_PassingError))
        try:
            return retrying.copy(reraise=True)(lambda: self._parsed(self._body(host, path, given, post), parse))
        except _PassingError as error:
            often = f" {self._attempts} times, the last" if self._attempts > 1 else ""
            raise ServiceError(f"{host.name} failed{often} with {error}") from None

    def pause(self, host: Host, seconds: float) -> None:
        """Hold back the next request to `host`."""
        with _TURNS:
            _FREE_AT[host.address] = max(_FREE_AT.get(host.address, 0), monotonic() + max(seconds, host.seconds_apart))

    def _body(self, host: Host, path: str, parameters: Parameters, post: bool) -> bytes:
        sleep(_wait_for_turn(host))
        try:
            with self._http.stream(
                "POST" if post else "GET",
                host.address + path,
                params=None if post else parameters,
                data=parameters if post else None,
                headers={"Authorization": f"Bearer {host.bearer}"} if host.bearer else None,
            ) as reply:
                body = _read(host, reply, self._longest_reply)
        except httpx.TimeoutException:
            raise _PassingError("no reply in time") from None
        except httpx.HTTPError as error:
            what = "no connection" if isinstance(error, httpx.ConnectError) else "no whole reply"
            raise _PassingError(f"{what}{self._aside(_ERROR_NUMBER.sub('', str(error)).encode())}") from None
        except httpx.InvalidURL as error:
            raise ServiceError(f"{host.name} cannot be asked: {self._quote(str(error).encode())}") from None
        finally:
            self.pause(host, 0)
        if reply.status_code != httpx.codes.OK:
            raise self._refusal(host, reply, body)
        return body

    def _parsed[T](self, body: bytes, parse: Callable[[bytes], T]) -> T:
        try:
            return parse(body)
        except (UserError, *_ODD_REPLY):
            raise _PassingError(f"a reply that is an error or is cut off{self._aside(body)}") from None

    def _refusal(self, host: Host, reply: httpx.Response, body: bytes) -> Exception:
        status, wait = reply.status_code, _retry_after(reply)
        cause = f"HTTP {status} ({self._quote(body) or reply.reason_phrase})"
        if status == httpx.codes.NOT_FOUND:
            return NoSuchRecordError(f"{host.name} answered {cause}: check its address in the settings")
        if any(words in body.lower() for words in _SPENT):
            return ServiceError(f"{host.name} answered {cause}: today's budget is spent, and an API key raises it")
        if wait > MAX_WAIT_SECONDS:
            return ServiceError(f"{host.name} answered {cause}: it asks for a wait of {wait / 60:,.0f} minutes")
        if (status in (408, 429) or status >= 500) and _NOT_IN_PLAN not in body.lower():
            return _PassingError(cause, wait)
        if status in (httpx.codes.BAD_REQUEST, httpx.codes.REQUEST_URI_TOO_LONG) and b"key" not in body.lower():
            return QueryError(f"{host.name} answered {cause}: check the query")
        return ServiceError(f"{host.name} answered {cause}: check the query and the API key")

    def _aside(self, text: bytes) -> str:
        return f" ({quoted})" if (quoted := self._quote(text)) else ""

    def _quote(self, text: bytes) -> str:
        for key in self._keys:  # PubMed repeats the key in its refusals
            text = text.replace(key, b"***")
        return error_text(text)


def _wait_for_turn(host: Host) -> float:
    """Takes the next turn, and returns the seconds until it."""
    with _TURNS:
        turn = max(_FREE_AT.get(host.address, 0), now := monotonic())
        _FREE_AT[host.address] = turn + host.seconds_apart
    return turn - now


def _read(host: Host, reply: httpx.Response, seconds: float) -> bytes:
    body, deadline = bytearray(), monotonic() + seconds
    for block in reply.iter_bytes():
        body += block
        if len(body) > MAX_REPLY_BYTES or monotonic() > deadline:
            raise ServiceError(f"{host.name} sent a reply that does not end: check its address in the settings")
    return bytes(body)


def _retry_after(reply: httpx.Response) -> float:
    """The header holds either seconds or a date."""
    given = reply.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(given) if given.isdigit() else parsedate_to_datetime(given).timestamp() - time()
    return 0
