"""Imports genai-prices without the libraries that only its updates need, which saves a third of a small command's time.

Its `__init__` imports asyncio and an HTTP client, to download a price list, and its `types` imports pydantic, to check
one. The list that it comes with, and the code that looks a price up, use none of them and run unchanged.
"""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import SimpleNamespace
from typing import Any

_PACKAGE = "genai_prices"
_PYDANTIC_NAMES = ("ConfigDict", "Discriminator", "Field", "Tag", "TypeAdapter")
"""genai-prices calls these as it is imported, and uses what they return only to check a downloaded list."""


def prepare() -> None:
    """This changes the package for the whole process, so only the command line calls it, before any thread starts."""
    if sys.modules.keys() & {_PACKAGE, "pydantic"} or not (spec := find_spec(_PACKAGE)):
        return
    stand_in: Any = SimpleNamespace(**dict.fromkeys(_PYDANTIC_NAMES, lambda *_, **__: None))
    sys.modules[_PACKAGE], sys.modules["pydantic"] = module_from_spec(spec), stand_in
    try:
        import_module(f"{_PACKAGE}.data_snapshot")
    except Exception:
        # A version that needs more of pydantic is imported in the usual way.
        undo()
    finally:
        del sys.modules["pydantic"]


def undo() -> None:
    """Makes the next import of genai-prices a whole one. Call it before a list is downloaded or checked."""
    if _PACKAGE in sys.modules and not hasattr(sys.modules[_PACKAGE], "UpdatePrices"):
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == _PACKAGE]:
            del sys.modules[name]
