"""nosos study: the papers' experiments."""

from typer import Typer

from nosos.cli.commands.study_lifelong import study_lifelong
from nosos.cli.commands.study_topics import study_topics

study = Typer(help="Run the papers' experiments on any labelled notes.", no_args_is_help=True)
study.command("lifelong")(study_lifelong)
study.command("topics")(study_topics)
