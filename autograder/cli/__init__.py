"""The command line. Each command lives in the module of its name, and is imported only when it is needed."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from autograder import __version__
from autograder.errors import AutograderError

_COMMANDS = ["list", "grade", "grade-class", "mark", "verify", "release", "bundle", "new"]

trust_option = click.option(
    "--trust", is_flag=True, help="Go on even if this machine cannot confine student code."
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"autograder.cli.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # A legacy console has no check marks.
        try:
            return super().invoke(ctx)
        except AutograderError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename2 or error.filename}: {error.strerror}.") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def cli() -> None:
    """Grade machine-learning assignments, with feedback that names the mistake.

    ASSIGNMENT is a folder's path, a name under ./reference, or a name in the course that ships with
    this package.
    """
