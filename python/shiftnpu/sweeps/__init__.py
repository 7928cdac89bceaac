"""Runs a model over a grid of target and format settings."""

from .results import Point
from .runner import sweep

__all__ = ["Point", "sweep"]
