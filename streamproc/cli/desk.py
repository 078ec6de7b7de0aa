"""`streamproc serve`, and the commands for those who sign in to it."""

import logging
import os
import signal
import socket
import sys
import webbrowser
from contextlib import closing
from functools import partial
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from streamproc.cli.opening import settings_of, writing
from streamproc.cli.output import Format, FormatOption, say, show
from streamproc.errors import UserError

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

    from uvicorn import Server

    from streamproc.desk.desk import Desk
    from streamproc.settings import Settings
    from streamproc.web.accounts import Accounts

commands = typer.Typer()
user = typer.Typer(no_args_is_help=True, help="Who may sign in to a shared desk.")
commands.add_typer(user, name="user")

_OWN_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}

Name = Annotated[str, typer.Argument(metavar="NAME", help="As it appears on teams and votes.")]


@commands.command()
def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(help="Any address but this computer's own requires sign-in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    sign_in: Annotated[bool, typer.Option("--sign-in", help="Require it here too, as behind a proxy.")] = False,
    browse: Annotated[bool, typer.Option("--open", help="Open the desk in your browser.")] = False,
) -> None:
    """Serve the reviewer's desk and its HTTP API until stopped."""
    import uvicorn

    from streamproc.desk.desk import Desk
    from streamproc.web.app import create_app
    from streamproc.web.guard import is_loopback
    from streamproc.web.sessions import Sessions
    from streamproc.web.users import pass_on_older_reviews, unknown_recipients

    settings, accounts = settings_of(context), _accounts(context)
    sessions = Sessions(accounts) if sign_in or not is_loopback(host) else None
    if sessions and not accounts.all():
        raise UserError("This desk requires sign-in, and has no users. Run `streamproc user add --admin NAME`.")
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    with _listen(host, port) as listener, closing(Desk(settings)) as desk:
        if sessions:
            with desk.runner() as runner:
                pass_on_older_reviews(runner, accounts)
        _start_notifier(desk, accounts)
        server = uvicorn.Server(uvicorn.Config(create_app(desk, sessions), log_level="warning", ws="none"))
        worker = None if settings.broker else _start_worker(settings, server)
        say(f"The desk is at {_address(host, listener)} (Ctrl+C stops it)")
        if browse:  # on a thread, since some browsers do not return until they are closed
            address = _address(_OWN_ADDRESS.get(host, host), listener)
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        if not is_loopback(host):
            say("note: plain HTTP can be overheard, passwords too. Outside a trusted network, use an HTTPS proxy.")
        if sessions and not accounts.administrators():
            say("note: only an administrator sees a review without an owner. `streamproc user add --admin` makes one.")
        for warning in unknown_recipients(accounts, settings):
            say(warning)
        # A request gives up the interpreter at every query, and by default waits 5 ms for the ranker to hand it back.
        sys.setswitchinterval(0.0002)
        server.run([listener])
    if worker and worker.exitcode:
        raise UserError("The desk has stopped because its worker did. No vote is lost: start it again.")


@user.command()
def add(
    context: typer.Context,
    name: Name,
    admin: Annotated[bool | None, typer.Option(help="Whether they manage users and shared feeds.")] = None,
) -> None:
    """Add a user, or change a password. It is asked for, or read from standard input."""
    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    before = (accounts := _accounts(context)).all()
    name = accounts.set_password(name, password, is_admin=admin)
    say(f"{name} has a new password." if name in before else f"{name} can now sign in.")


@user.command()
def remove(context: typer.Context, name: Name) -> None:
    """Sign a user out for good, and take them off their teams. Their votes stay, and their duties pass on."""
    from streamproc.web.users import pass_on_duties

    name = _accounts(context).remove(name)  # first, so that they are out even if the broker is down
    with writing(context) as runner:
        for review_id in pass_on_duties(runner, _accounts(context), name):
            say(f"{name} has left the team of {review_id!r}.")


@user.command("list")
def list_(
    context: typer.Context,
    admins: Annotated[bool, typer.Option("--admins", help="Only the administrators.")] = False,
    format: FormatOption = Format.TABLE,
) -> None:
    """Everyone who may sign in."""
    accounts = _accounts(context)
    show(format, ({"name": name} for name in sorted(accounts.administrators() if admins else accounts.all())), ["name"])


def _accounts(context: typer.Context) -> Accounts:
    from streamproc.web.accounts import Accounts

    return Accounts(settings_of(context).home)


def _address(host: str, listener: socket.socket) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(
            f"Cannot serve on {host} port {port}: {error.strerror}. Try another --host or --port."
        ) from None


def _start_notifier(desk: Desk, accounts: Accounts) -> None:
    from streamproc.notifications.destinations import destinations
    from streamproc.notifications.sending import Notifier
    from streamproc.web.users import recipient_named

    if addresses := destinations(desk.settings):
        notifier = Notifier(desk, addresses, partial(recipient_named, accounts))
        Thread(target=notifier.keep_sending, args=(desk.closing,), daemon=True).start()


def _start_worker(settings: Settings, server: Server) -> BaseProcess:
    """A laptop needs no worker of its own. This one is a process, since a thread that trains would hold up pages."""
    import multiprocessing

    def stop_when_it_does() -> None:
        worker.join()
        server.should_exit = True

    worker = multiprocessing.get_context("spawn").Process(target=_work, args=(settings,), daemon=True)
    worker.start()
    Thread(target=stop_when_it_does, daemon=True).start()
    return worker


def _work(settings: Settings) -> None:
    """Until the desk ends, however it does. Each batch is one transaction, so there is nothing to drain."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from multiprocessing import parent_process

    from streamproc.feeds.scheduling import run_due
    from streamproc.runners.worker import EmbeddedWorker

    worker, desk = EmbeddedWorker(settings), parent_process()
    worker.repeat(lambda runner: runner.settle(), seconds=0.5)
    worker.repeat(run_due, seconds=5)
    assert desk is not None
    desk.join()
    os._exit(0)
