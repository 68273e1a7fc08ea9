"""The `discrepant` command: its verbs, and how it ends when something goes wrong."""

import io
import sys
import warnings
from concurrent.futures import BrokenExecutor
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperGroup

from discrepant.cli.calibrate import calibrate
from discrepant.cli.check import check
from discrepant.cli.common import tell
from discrepant.cli.compare import compare
from discrepant.cli.constrain import constrain
from discrepant.cli.demo import demo
from discrepant.cli.design import design
from discrepant.cli.screen import screen
from discrepant.core.errors import InputError


class _Verbs(TyperGroup):
    """Ends with one message and status 2 on whatever the user can put right."""

    def invoke(self, ctx: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the letters of a name
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # the reader has gone, as after `| head`, and Typer ends quietly
        except (InputError, OSError) as error:
            tell(f"Error: {error}")
        except MemoryError:
            tell("Error: There is not enough memory for this analysis.")
        except BrokenExecutor:
            tell("Error: A worker process died. Memory ran out, or the model crashed it.")
        raise typer.Exit(2)


app = typer.Typer(
    name="discrepant",
    cls=_Verbs,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"discrepant {version('discrepant')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find out whether a simulator is structurally wrong, where, and along which inputs."""


app.command()(demo)
app.command()(check)
app.command()(screen)
app.command()(compare)
app.command()(constrain)
app.command()(calibrate)
app.command()(design)
