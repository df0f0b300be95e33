"""The o200k vocabulary. Counting never downloads it and never waits for a download."""

import hashlib
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError
from workbench.core.home import cache_folder

if TYPE_CHECKING:
    from tiktoken import Encoding

URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
_FOLDER_VARIABLE = "TIKTOKEN_CACHE_DIR"
_TIMEOUT_SECONDS = 30

_lock = threading.Lock()
_loaded: "dict[Path, Encoding | None]" = {}
_deferred = threading.Event()


def path() -> Path:
    """Under the name that tiktoken gives it."""
    folder = os.environ.get(_FOLDER_VARIABLE) or cache_folder()
    return Path(folder, hashlib.sha1(URL.encode(), usedforsecurity=False).hexdigest())


def available() -> bool:
    try:
        return hashlib.sha256(path().read_bytes()).hexdigest() == SHA256
    except OSError:
        return False


def fetch() -> Path:
    """Downloads it, unless it is there. tiktoken's own download has no time limit."""
    from urllib.request import urlopen

    target = path()
    if available():
        return target
    try:
        with urlopen(URL, timeout=_TIMEOUT_SECONDS) as response:
            data = response.read()
        if hashlib.sha256(data).hexdigest() != SHA256:
            raise WorkbenchError("the vocabulary that was downloaded is damaged; try again")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
    except OSError as error:
        raise WorkbenchError(f"the vocabulary could not be fetched: {error}") from None
    _loaded.pop(target, None)
    return target


def defer() -> None:
    """Counts are estimates until `load` has run, so that a window can paint first."""
    _deferred.set()


def load() -> bool:
    """Whether counts now use the vocabulary."""
    found = _load()
    _deferred.clear()
    return found is not None


def encoding() -> "Encoding | None":
    return None if _deferred.is_set() else _load()


def _load() -> "Encoding | None":
    target = path()
    with _lock:
        if target not in _loaded:
            _loaded[target] = _read(target) if available() else None
        return _loaded[target]


def _read(target: Path) -> "Encoding":
    import tiktoken

    # The variable is the only way to tell tiktoken where the file is.
    if os.environ.get(_FOLDER_VARIABLE):
        return tiktoken.get_encoding("o200k_base")
    os.environ[_FOLDER_VARIABLE] = str(target.parent)
    try:
        return tiktoken.get_encoding("o200k_base")
    finally:
        del os.environ[_FOLDER_VARIABLE]
