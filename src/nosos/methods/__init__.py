"""The methods by name. Each is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, cast

from nosos.runtime.errors import NososError, needs_extra

if TYPE_CHECKING:
    from nosos.methods.protocol import Method

DEFAULT_METHOD = "closed-form"
METHODS = {
    "closed-form": "closed_form.learner:ClosedForm",
    "e2mc": "lifelong.strategies.e2mc:E2MC",
    "replay": "lifelong.strategies.replay:Replay",
    "ewc": "lifelong.strategies.ewc:EWC",
    "gem": "lifelong.strategies.gem:GEM",
    "agem": "lifelong.strategies.agem:AGEM",
    "mbpa": "lifelong.strategies.mbpa:MbPA",
    "finetune": "lifelong.strategies.finetune:Finetune",
    "joint": "lifelong.strategies.joint:Joint",
    "entm": "topics.neural:Entm",
    "ntm": "topics.neural:Ntm",
    "nvdm": "topics.neural:Nvdm",
    "lda": "topics.gibbs:Lda",
    "slda": "topics.gibbs:SupervisedLda",
    "transformer": "transformer:Transformer",
}


def method_named(name: str) -> "type[Method]":
    if name not in METHODS:
        raise NososError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    with needs_extra("neural", f"The method {name}"):
        return cast("type[Method]", resolve_name(f"{__name__}.{METHODS[name]}"))
