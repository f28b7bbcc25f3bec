import errno
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.errors import AutograderError

if TYPE_CHECKING:
    import socket

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8750
_THREADS = 8


@click.command("mark")
@click.argument("folder", metavar="DIR", type=Path)
@click.option("--marker", "added", multiple=True, metavar="NAME", help="Make a link for this marker too.")
@click.option("--revoke", "revoked", multiple=True, metavar="NAME", help="End this marker's link.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"Default: {_USUAL_PORT}, or else any free one.")
@click.option("--open", "opens", is_flag=True, help="Open the first marker's link in a browser.")
def command(
    folder: Path, added: tuple[str, ...], revoked: tuple[str, ...], port: int | None, opens: bool
) -> None:
    """Mark answers, regrade and publish, in a browser. DIR is the --out folder of grade-class."""
    import logging
    import signal
    import webbrowser

    import waitress

    # Imported now, so that the first answer does not wait for it.
    import autograder.classroom.pages.notebook  # noqa: F401
    from autograder.classroom.marking.app import make_app
    from autograder.classroom.marking.desk import Desk
    from autograder.classroom.marking.store import open_store
    from autograder.classroom.publish import rewrite

    desk = Desk(folder.resolve())
    listener = _listen(port)
    port = listener.getsockname()[1]
    secrets = _markers(desk.folder, added, revoked)
    links = {name: f"http://{_LOOPBACK}:{port}/{secret}/" for name, secret in secrets.items()}
    # It warns whenever a request has to wait for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = waitress.create_server(make_app(desk), sockets=[listener], threads=_THREADS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.echo("Each marker has a secret link of their own:")
    for name, link in links.items():
        click.echo(f"  {name:{max(map(len, links))}}  {link}")
    click.echo(f"From another machine, first run: ssh -N -L {port}:{_LOOPBACK}:{port} USER@THIS_MACHINE")
    click.echo("Marks are saved as they are given. Ctrl-C stops the site.")
    if opens:
        webbrowser.open(next(iter(links.values())))
    server.run()
    with open_store(desk.folder) as store:
        is_behind = desk.files_are_behind(store)
    if is_behind:
        click.echo("\nWriting the newest marks into the grades and students' pages.")
        rewrite(desk.folder)


def _markers(folder: Path, added: tuple[str, ...], revoked: tuple[str, ...]) -> dict[str, str]:
    """Return each marker's secret. If there would be none, this user is the marker."""
    import getpass

    from autograder.classroom.marking.forms import read_name
    from autograder.classroom.marking.store import open_store

    with open_store(folder) as store, store.transaction():
        for name in revoked:
            if name not in store.markers():
                raise AutograderError(f"There is no marker named {name}.")
            store.remove_marker(name)
        if not added and not store.markers():
            added = (getpass.getuser(),)
        for name in added:
            store.add_marker(read_name(name))
        return store.markers()


def _listen(port: int | None) -> "socket.socket":
    import socket

    try:
        return socket.create_server((_LOOPBACK, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(0)
        raise AutograderError(f"Port {port or _USUAL_PORT} cannot be used: {error.strerror}.") from error
