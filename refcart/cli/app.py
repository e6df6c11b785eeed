"""Finds and runs the command that the arguments name, and gives its exit status."""

import atexit
import gc
import io
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from refcart import __version__, limits
from refcart.cli import streams
from refcart.cli.groups import for_typer
from refcart.errors import RefcartError

COMMANDS = {
    "fit": "Grow, prune and choose the exact tree of a table.",
    "explain": "Fit a table, and show every step of the calculation.",
    "predict": "Apply a saved tree to new rows.",
    "check": "Check printed numbers against exact ones.",
    "exercise": "Write an exercise, with its solution and a marking scheme.",
    "mark": "Mark a class's answers, and name each mistake.",
    "audit": "Judge another program's tree against its data.",
    "compare": "Check that a model and its conversion predict the same.",
    "verify": "Test a CART implementation on golden and generated cases.",
    "adapters": "List the bundled adapters, or print the path of one.",
    "conformance": "Verify several implementations, and tabulate the results.",
    "golden": "Regenerate or check the golden files.",
}

FAILED = 2
# What a shell reports for a program that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141

_CONTEXT = {"help_option_names": ["--help", "-h"]}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    if arguments is None:
        # Run as a program, not called from Python: garbage collection is slow and frees little.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        streams.prepare()
        sys.set_int_max_str_digits(limits.NUMBER_DIGITS)
    given = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(given)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        streams.discard(sys.stdout)
        return PIPE_CLOSED
    except RefcartError as error:
        return _failed(str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError:
        return _failed("There is not enough memory for this job.")
    except Exception:
        streams.tell(traceback.format_exc().rstrip())
        return _failed("This is a bug in refcart. Please report it, with the traceback above.")


class _Command(TyperCommand):
    """Help that shows no Python types, and shows each argument as its `metavar` spells it."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)
        for each in parameters:
            is_switch = getattr(each, "is_flag", False)
            each.metavar = "" if is_switch else each.metavar or each.name.upper()
            if each.param_type_name == "argument":
                each.display_type_rich = lambda ctx: None
        return parameters

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return ["[OPTIONS]", *(str(each.metavar) for each in arguments)]


def command_line(name: str) -> typer.Typer:
    """A Typer app with only the command of `refcart/cli/NAME.py`."""
    command = for_typer(import_module(f"refcart.cli.{name}").command)
    app = typer.Typer(add_completion=False, rich_markup_mode="markdown")
    app.command(name, cls=_Command, context_settings=_CONTEXT)(command)
    return app


def _run(given: list[str]) -> int:
    if given and given[0] in COMMANDS:
        app, name, given = command_line(given[0]), f"refcart {given[0]}", given[1:]
    else:
        app, name = _overview(), "refcart"
    try:
        typer.main.get_command(app).main(given, name)
    except SystemExit as end:
        # Typer and Rich exit with status 1 on these, which here means "found something".
        if isinstance(end.__context__, BrokenPipeError | typer.Abort):
            raise end.__context__ from end.__context__.__cause__
        return int(end.code or 0)
    return 0


def _overview() -> typer.Typer:
    """`refcart --help` and `--version`. It knows the commands by name, and imports none."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=_CONTEXT)

    @app.callback(no_args_is_help=True)
    def refcart(
        version: Annotated[
            bool, typer.Option("--version", callback=_version, help="Show the version and exit.")
        ] = False,
    ) -> None:
        """CART in exact arithmetic, and a verifier for everyone else's CART.

        \b
        Examples:
          refcart verify sklearn
          refcart fit data.csv --target y --folds 10
          refcart audit tree.json data.csv --target y

        `refcart COMMAND --help` has each command's options. The exit status is 0 if it passed,
        1 if it found something, and 2 if it could not do the job.
        """

    for name, summary in COMMANDS.items():
        app.command(name, help=summary)(_misplaced)
    return app


def _misplaced() -> None:
    raise RefcartError("The command's name must come first.")


def _version(asked: bool) -> None:
    if asked:
        print(f"refcart {__version__}")
        raise typer.Exit


def _failed(message: str) -> int:
    from refcart.render.text import safe_lines

    streams.tell(f"Error: {safe_lines(message)}")
    return FAILED
