"""Who may sign in. The hashes stay in the home folder and its backups, and never reach a topic or a log."""

import hashlib
import hmac
import re
import secrets
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock
from pydantic import BaseModel, TypeAdapter, ValidationError, model_validator

from streamproc.errors import ConflictError, NotFoundError, UserError
from streamproc.web.private_files import write_privately

MIN_PASSWORD = 10

_NAME = re.compile(r"\w([\w .'’@-]{0,58}[\w.])?")
_COST = "16384$8$5"  # scrypt's N, r and p: 16 MB of memory
_NOBODY = f"{_COST}$$"
_hashing = Lock()  # one at a time, so that a flood of attempts cannot take every core


class UserAccount(BaseModel):
    password_hash: str
    is_admin: bool = False
    inherits: bool = False
    """Whether it was made before there were roles, and has yet to be made an owner of the reviews of that time."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        return {"password_hash": stored, "is_admin": True, "inherits": True} if isinstance(stored, str) else stored


_ACCOUNTS = TypeAdapter(dict[str, UserAccount])


class Accounts:
    """A name finds its account in any letter case. Methods that change one return the name as the account has it."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._path = home / "accounts.json"

    @property
    def are_in_use(self) -> bool:
        """Whether this home has ever had a user."""
        return self._path.exists()

    def all(self) -> dict[str, UserAccount]:
        """Read afresh, so that a change counts at once in a desk that is running."""
        try:
            return _ACCOUNTS.validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return {}
        except ValidationError:
            raise UserError(f"{self._path.name} is damaged. Delete it, and add the users again.") from None

    def find(self, name: str) -> tuple[str, UserAccount]:
        accounts = self.all()
        return (name := _existing(name, accounts)), accounts[name]

    def administrators(self) -> list[str]:
        return sorted(name for name, account in self.all().items() if account.is_admin)

    def add(self, name: str, password: str, *, is_admin: bool = False) -> str:
        if not _NAME.fullmatch(name := unicodedata.normalize("NFC", name)):
            raise UserError(f"{name!r:.100} cannot be a name: use up to 60 letters, digits, spaces and . ' @ -")
        account = UserAccount(password_hash=_new_hash(password), is_admin=is_admin)
        with self._editing() as accounts:
            if (taken := spelt_as(name, accounts)) in accounts:
                raise ConflictError(f"There is already a user {taken}.")
            accounts[name] = account
        return name

    def change(self, name: str, *, password: str | None = None, is_admin: bool | None = None) -> str:
        """What is None stays as it is."""
        password_hash = None if password is None else _new_hash(password)
        with self._editing() as accounts:
            account = accounts[name := _existing(name, accounts)]
            account.password_hash = password_hash or account.password_hash
            account.is_admin = account.is_admin if is_admin is None else is_admin
        return name

    def set_password(self, name: str, password: str, *, is_admin: bool | None = None) -> str:
        """Of an account that is added if there is none."""
        try:
            return self.change(name, password=password, is_admin=is_admin)
        except NotFoundError:
            return self.add(name, password, is_admin=bool(is_admin))

    def remove(self, name: str) -> str:
        with self._editing() as accounts:
            del accounts[name := _existing(name, accounts)]
        return name

    def end_inheritance(self) -> None:
        with self._editing() as accounts:
            for account in accounts.values():
                account.inherits = False

    def backed_up(self) -> dict[str, Any]:
        return {name: account.model_dump() for name, account in self.all().items()}

    def restore(self, backed_up: dict[str, Any]) -> list[str]:
        """Return who was left out. A home with accounts of its own keeps them, so that no removed user comes back."""
        try:
            restored = _ACCOUNTS.validate_python(backed_up)
        except ValidationError:
            raise UserError("The backup is damaged: its list of users cannot be read.") from None
        if restored and not self.are_in_use:
            with self._editing() as accounts:
                accounts |= restored
        return sorted(restored.keys() - self.all())

    @contextmanager
    def _editing(self) -> Iterator[dict[str, UserAccount]]:
        self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(self._path.with_suffix(".lock")):
            yield (accounts := self.all())
            write_privately(self._path, _ACCOUNTS.dump_json(accounts))


def spelt_as(typed: str, names: Collection[str]) -> str:
    """The one of these names that differs only in letter case or spacing, or else the name as it was typed."""
    return typed if typed in names else next((name for name in names if folded(name) == folded(typed)), typed)


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_password_of(account: UserAccount | None, password: str) -> bool:
    """A missing account takes as long to refuse."""
    known = account.password_hash if account else _NOBODY
    return hmac.compare_digest(_hash(password, like=known), known)


def _existing(name: str, accounts: Collection[str]) -> str:
    if (name := spelt_as(name, accounts)) not in accounts:
        raise NotFoundError(f"There is no user {name!r:.100}.")
    return name


def _new_hash(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise UserError(f"The password is too short: use {MIN_PASSWORD} characters or more.")
    return _hash(password, like=f"{_COST}${secrets.token_hex(16)}$")


def _hash(password: str, like: str) -> str:
    """`N$r$p$salt$key`, with the cost and salt of another hash."""
    n, r, p, salt, _ = like.split("$")
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")
    with _hashing:
        key = hashlib.scrypt(typed, salt=salt.encode(), n=int(n), r=int(r), p=int(p), dklen=32)
    return "$".join((n, r, p, salt, key.hex()))
