"""The `nosos` command. Each subcommand is a file, and a thin layer on the Python API."""

import gc
import io
import os
import sys
from pkgutil import resolve_name

# Only the command that is asked for is imported.
COMMANDS = (
    "demo",
    "check",
    "learn",
    "diagnose",
    "evaluate",
    "validate",
    "profile",
    "watch",
    "info",
    "calibrate",
    "merge",
    "forget",
    "relabel",
    "export",
    "entities",
    "tagger",
    "topics",
    "study",
    "serve",
)


def main() -> None:
    # Commands make few cycles, and looking for them would slow every import, batch and exit.
    gc.set_threshold(100_000)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # or idle threads spin on the cores that we need
    sys.setswitchinterval(0.001)  # threads back from a compiled loop should not wait long for their turn
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status: 2 for a mistake that the user can mend."""
    from nosos.cli.bars import progress_bars
    from nosos.cli.output import say
    from nosos.runtime.errors import NososError

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        with progress_bars():
            status = _dispatch(arguments or ["--help"])
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except NososError as error:
        say(f"Error: {error}")
        return 2
    except OSError as error:
        say(f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else "."))
        return 2
    except Exception as error:
        import traceback

        # The message of an error that nobody foresaw could quote a note.
        traceback.print_tb(error.__traceback__)
        say(f"Error: {type(error).__name__}. This is a fault in nosos; please report the lines above.")
        return 1
    return status


def _dispatch(arguments: list[str]) -> int:
    import typer

    from nosos import __version__
    from nosos.runtime.errors import NososError

    app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})

    @app.callback(invoke_without_command=True)
    def nosos(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
        """Suggest diagnoses from clinical notes, and keep learning without forgetting. Try: nosos demo"""
        if version:
            print(f"nosos {__version__}")

    for name in [arguments[0]] if arguments[0] in COMMANDS else COMMANDS:
        command = resolve_name(f"{__name__}.commands.{name}:{name}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    try:
        return int(typer.main.get_command(app).main(arguments, "nosos", standalone_mode=False) or 0)
    except Exception as error:
        if not hasattr(error, "format_message"):  # Typer does not export the class of its usage errors
            raise
        context = getattr(error, "ctx", None)
        # Stray arguments are usually the words of a note that lacks its quotes.
        cause = (
            "Too many arguments. Give one FILE, and put quotes around anything with spaces."
            if "extra argument" in str(error)
            else error.format_message()
        )
        raise NososError(f"{cause} See: {context.command_path if context else 'nosos'} --help") from None
