"""This package is the desktop window, and the only one that imports Qt."""

import builtins
import gc

# Starting makes many objects and no garbage. `app.tune_interpreter` lowers this again once the window is there.
gc.set_threshold(200_000)

import PySide6.QtCore  # noqa: E402, F401

# For its `__feature__` switches, which are not used here, PySide inspects every module that anything imports. That
# slows every import, and can trip pydantic's lazy attributes into an ImportError.
builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
