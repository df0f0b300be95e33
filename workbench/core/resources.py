"""Finds the files that ship with the app."""

from importlib import import_module
from pathlib import Path


def resource(*names: str) -> Path:
    """They are always real files, which Qt needs anyway, and `importlib.resources` is slow to import."""
    return Path(import_module("workbench.resources").__path__[0], *names)
