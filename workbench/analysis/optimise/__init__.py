"""Rearranges a layout and places its breakpoints for the least cost."""

from workbench.analysis.optimise.draft import Change
from workbench.analysis.optimise.search import Optimisation, optimise

__all__ = ["Change", "Optimisation", "optimise"]
