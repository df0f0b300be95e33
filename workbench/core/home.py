"""Where the app keeps what it stores. `WORKBENCH_HOME` moves all of it into one folder."""

import os
from pathlib import Path

import platformdirs

APP_NAME = "prompt-workbench"


def config_folder() -> Path:
    """Settings, endpoints and the user's own rules."""
    return _moved_home() or platformdirs.user_config_path(APP_NAME, appauthor=False)


def data_folder() -> Path:
    """History, captures and unsaved work."""
    return _moved_home() or platformdirs.user_data_path(APP_NAME, appauthor=False)


def cache_folder() -> Path:
    """What can be fetched again."""
    home = _moved_home()
    return home / "cache" if home else platformdirs.user_cache_path(APP_NAME, appauthor=False)


def _moved_home() -> Path | None:
    home = os.environ.get("WORKBENCH_HOME")
    return Path(home) if home else None
