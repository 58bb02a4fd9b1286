"""nosos study: the papers' experiments."""

from typer import Typer

study = Typer(help="Run the papers' experiments on any labelled notes.", no_args_is_help=True)
