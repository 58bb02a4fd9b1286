"""The flags that choose how a model learns."""

from typing import Annotated

from typer import Option

from nosos.methods import DEFAULT_METHOD, METHODS

Method = Annotated[
    str | None, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}. By default {DEFAULT_METHOD}.")
]
Encoder = Annotated[str | None, Option(metavar="NAME", help="A Hugging Face model or folder.")]
Topics = Annotated[str | None, Option(metavar="K", help="A topic model's number of topics, or auto.")]
Seed = Annotated[int | None, Option(metavar="N", min=0, help="For methods that draw random numbers.")]
Codes = Annotated[
    str | None, Option(metavar="icd10cm|FILE", help="A table of codes, with the columns code and name.")
]
Level = Annotated[int | None, Option(metavar="N", min=1, help="Learn codes cut to N characters.")]
