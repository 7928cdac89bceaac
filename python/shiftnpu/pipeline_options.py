"""The pipeline's flags. `npu-describe python` writes this file."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from .files import StrPath


class PipelineOptions(TypedDict, total=False):
    #: micro, edge (default), server or a YAML file
    target: StrPath
    #: Change one key of the target
    set: Mapping[str, int | str]
    #: So many devices, fully linked
    devices: int
    #: Share work for throughput (pipeline, default) or for latency
    split: Literal["pipeline", "latency"]
    #: power3 to power8, fixed4, fixed8 or fixed16
    weights: str
    #: fixed8, fixed16, or power4 to power8
    activations: str
    #: Powers of two, or integers, in each value
    terms: int
    #: The coding table: NAME[:offset=X,step=Y] or a file
    table: StrPath
    #: Plain floor, ceil, round or nearest, with no compensation
    rounding: Literal["floor", "ceil", "round", "nearest"]
    #: The least ratio of signal to noise (default 25)
    min_db: float
    #: How often the highest score must be the float model's, as in 0.95
    min_agreement: float
    #: The best accuracy within X passes a MAC
    max_passes: float
    #: The best accuracy within N cycles
    max_cycles: int
    #: Terms, weights or activations for one layer
    layer: Mapping[str, Mapping[str, int | str]]
    #: Make this layer's result an output too; or `all`
    dump_layer: str | Sequence[str]


#: Those that take several values.
REPEATED_FLAGS = ("set", "layer", "dump_layer")
