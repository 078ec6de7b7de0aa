"""Signing in and out, with a limit on guesses."""

import hashlib
import secrets
from datetime import datetime, timedelta
from threading import Lock
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from streamproc.errors import UserError
from streamproc.review.roles import User
from streamproc.runners.runner import Clock, system_clock
from streamproc.web.accounts import Accounts, UserAccount, folded, is_password_of, spelt_as
from streamproc.web.private_files import write_privately

LIFETIME = timedelta(days=7)
GUESS_WINDOW = timedelta(minutes=15)
GUESSES_AT_A_NAME = 10
GUESSES_FROM_AN_ADDRESS = 50


class NotSignedInError(UserError):
    pass


class ThrottledError(UserError):
    pass


class _Session(NamedTuple):
    name: str
    password_mark: str
    ends: datetime


class _Guess(NamedTuple):
    name: str
    password_mark: str
    address: str
    time: datetime


_SESSIONS = TypeAdapter(dict[str, _Session])


class Sessions:
    """One ends when its time is up, the password changes or the user is removed.

    They are kept in the home folder under their tokens' hashes, so the file lets nobody in.
    """

    def __init__(self, accounts: Accounts, clock: Clock = system_clock) -> None:
        self.accounts = accounts
        self._clock = clock
        self._lock = Lock()
        self._path = accounts.home / "sessions.json"
        self._guesses: list[_Guess] = []
        try:
            self._sessions = _SESSIONS.validate_json(self._path.read_bytes())
        except FileNotFoundError, ValidationError:  # everyone signs in again
            self._sessions = {}

    def sign_in(self, name: str, password: str, address: str) -> str:
        """Return the session's token."""
        now, accounts = self._clock(), self.accounts.all()
        account = accounts.get(name := spelt_as(name[:100], accounts))
        self._count(guess := _Guess(name, _mark(account), address, now), accounts)
        if not is_password_of(account, password):
            raise NotSignedInError("That name and password do not match.")
        token = secrets.token_urlsafe(32)
        with self._lock:
            self._guesses = [other for other in self._guesses if other is not guess]
            self._keep(self._sessions | {_sha256(token): _Session(name, _mark(account), now + LIFETIME)})
        return token

    def sign_out(self, token: str) -> None:
        with self._lock:
            if self._sessions.pop(_sha256(token), None):
                self._keep(self._sessions)

    def holder(self, token: str) -> User | None:
        session = self._sessions.get(_sha256(token))
        if session is None or session.ends <= self._clock():
            return None
        accounts = self.accounts.all()
        if _mark(accounts.get(session.name)) != session.password_mark:
            return None
        return User(session.name, accounts[session.name].is_admin, accounts.keys())

    def _keep(self, sessions: dict[str, _Session]) -> None:
        now = self._clock()
        self._sessions = {key: session for key, session in sessions.items() if session.ends > now}
        write_privately(self._path, _SESSIONS.dump_json(self._sessions))

    def _count(self, guess: _Guess, accounts: dict[str, UserAccount]) -> None:
        """Before the password is checked, so that guesses made side by side are limited too.

        Guesses at a password that has since been changed are forgotten, so a new password ends a lock-out.
        """
        with self._lock:
            self._guesses = [
                other
                for other in self._guesses
                if other.time > guess.time - GUESS_WINDOW and other.password_mark == _mark(accounts.get(other.name))
            ]
            at_name = sum(folded(other.name) == folded(guess.name) for other in self._guesses)
            from_address = sum(other.address == guess.address for other in self._guesses)
            if at_name >= GUESSES_AT_A_NAME or from_address >= GUESSES_FROM_AN_ADDRESS:
                raise ThrottledError(
                    f"Too many failed attempts. Try again in {GUESS_WINDOW.seconds // 60} minutes, "
                    "or ask an administrator for a new password."
                )
            self._guesses.append(guess)


def _mark(account: UserAccount | None) -> str:
    """It changes whenever the password does, and is no help in guessing it."""
    return _sha256(account.password_hash) if account else ""


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
