"""Compile neural networks for a multiplier-free accelerator, and run them on its emulator."""

from ._native import Error, __version__
from .compiler import CompiledModel, Options, compile
from .session import InferenceSession, NodeArg
from .sweeps import Point, sweep

__all__ = [
    "CompiledModel",
    "Error",
    "InferenceSession",
    "NodeArg",
    "Options",
    "Point",
    "__version__",
    "compile",
    "sweep",
]
