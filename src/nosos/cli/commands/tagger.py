"""nosos tagger: train an entity tagger on annotated notes, and score one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from nosos.cli.options import Encoding, Json
from nosos.cli.output import counted, listed, print_json, print_table, say

if TYPE_CHECKING:
    from nosos.entities.tagger.training import Epoch

tagger = Typer(help="Train an entity tagger (BERT-LSTM-CRF), and score one.")

Folder = Annotated[Path, Argument(metavar="TAGGER", help="The tagger's folder.")]
Files = Annotated[list[Path], Argument(metavar="FILE...", help="BIO, JSON Lines, or a brat folder.")]


def _setting(help: str) -> Any:
    return Option(help=help, rich_help_panel="Training")


@tagger.command()
def train(
    folder: Folder,
    files: Files,
    encoder: Annotated[str, Option(metavar="NAME", help="A Hugging Face model's name, or its folder.")],
    dev: Annotated[Path | None, Option(metavar="FILE", help="Keep the epoch that scores best here.")] = None,
    encoding: Encoding = None,
    epochs: Annotated[
        int | None, _setting("Passes over the notes. By default, more for fewer notes.")
    ] = None,
    encoder_rate: Annotated[float | None, _setting("The encoder's learning rate.")] = None,
    head_rate: Annotated[float | None, _setting("The LSTM's learning rate.")] = None,
    frozen: Annotated[float | None, _setting("The share of the encoder's layers that stay fixed.")] = None,
    seed: Annotated[int | None, _setting("The same seed gives the same tagger.")] = None,
) -> None:
    """Train a tagger on annotated notes."""
    from nosos.entities import tagger as tagging
    from nosos.entities.tagger.folder import check_target

    given: dict[str, Any] = {
        "epochs": epochs,
        "encoder_rate": encoder_rate,
        "head_rate": head_rate,
        "frozen": frozen,
        "seed": seed,
    }
    settings = tagging.Settings(**{name: value for name, value in given.items() if value is not None})
    check_target(folder)
    notes = [note for file in files for note in tagging.read_annotations(file, encoding)]
    dev_notes = tagging.read_annotations(dev, encoding) if dev else []
    say(
        f"Training on {counted(len(notes), 'note')} with {counted(sum(len(n.spans) for n in notes), 'span')}."
    )
    trained = tagging.train(notes, encoder, settings, dev_notes, _report)
    trained.save(folder)
    say(f"Saved {folder}, which tags {listed(list(trained.tags.types))}.")


@tagger.command()
def evaluate(folder: Folder, files: Files, encoding: Encoding = None, json: Json = False) -> None:
    """Score a tagger by exact spans."""
    from nosos.entities.tagger import Tagger, read_annotations, span_scores

    notes = [note for file in files for note in read_annotations(file, encoding)]
    found = Tagger.load(folder).spans([note.text for note in notes])
    overall, by_type = span_scores([note.spans for note in notes], found)
    if json:
        types = {name: score._asdict() for name, score in by_type.items()}
        print_json({"notes": len(notes), **overall._asdict(), "types": types})
        return
    print_table(
        ["type", "precision", "recall", "F1", "spans"],
        [
            [name, *(f"{share:.3f}" for share in score[:3]), f"{score.spans:,}"]
            for name, score in [*by_type.items(), ("(all)", overall)]
        ],
    )


def _report(epoch: "Epoch") -> None:
    scored = "" if epoch.dev_f1 is None else f", dev F1 {epoch.dev_f1:.3f}"
    say(f"Epoch {epoch.number} of {epoch.of}: loss {epoch.loss:.3f}{scored}")
