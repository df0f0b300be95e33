"""Finds, fetches and loads the o200k vocabulary. Counting never downloads it and never waits for a download."""

import binascii
import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError
from workbench.core.home import cache_folder

if TYPE_CHECKING:
    from tiktoken import Encoding

URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
_FILE_NAME = "fb374d419588a4632f3f557e76b4b70aebbca790"
"""This is the SHA-1 of the URL."""
_FOLDER_VARIABLE = "TIKTOKEN_CACHE_DIR"
_TIMEOUT_SECONDS = 30

# The file holds only the tokens. o200k also defines how text is cut into pieces before they are looked up, and a test
# checks that this is the same pattern as tiktoken's.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_WORD = r"[^\r\n\p{{L}}\p{{N}}]?{letters}(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_WORDS = "|".join(_WORD.format(letters=letters) for letters in (f"{_UPPER}*{_LOWER}+", f"{_UPPER}+{_LOWER}*"))
_DIGITS, _SIGNS, _SPACES = r"\p{N}{1,3}", r" ?[^\s\p{L}\p{N}]+[\r\n/]*", r"\s*[\r\n]+|\s+(?!\S)|\s+"
PIECE_PATTERN = f"{_WORDS}|{_DIGITS}|{_SIGNS}|{_SPACES}"


def path() -> Path:
    """Returns where the vocabulary is kept. The name is the one that tiktoken uses, so the two can share a folder."""
    folder = os.environ.get(_FOLDER_VARIABLE) or cache_folder()
    return Path(folder, _FILE_NAME)


def available(file: Path) -> bool:
    try:
        return _is_sound(file.read_bytes())
    except OSError:
        return False


def _is_sound(data: bytes) -> bool:
    import hashlib

    return hashlib.sha256(data).hexdigest() == SHA256


def fetch() -> Path:
    """Downloads it, unless it is there. tiktoken's own download has no time limit."""
    import ssl
    from urllib.request import urlopen

    import truststore

    target = path()
    if available(target):
        return target
    try:
        # Some builds of Python for macOS come with no certificates, so the system's are used.
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        with urlopen(URL, timeout=_TIMEOUT_SECONDS, context=context) as response:
            data = response.read()
        if not _is_sound(data):
            raise WorkbenchError("the vocabulary that was downloaded is damaged; try again")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
    except OSError as error:
        raise WorkbenchError(f"the vocabulary could not be fetched: {error}") from None
    return target


def load(file: Path) -> "Encoding | None":
    """Returns None if the file is missing or damaged."""
    return _read(file) if available(file) else None


@lru_cache(maxsize=1)
def _read(file: Path) -> "Encoding":
    """tiktoken's own loader finds a file only through an environment variable, and downloads it if it is missing."""
    from tiktoken import Encoding

    # Each line is a token in base64 and its rank, and the lines are in the order of their ranks.
    with file.open("rb") as lines:
        ranks = {binascii.a2b_base64(line.partition(b" ")[0]): rank for rank, line in enumerate(lines)}
    return Encoding("o200k_base", pat_str=PIECE_PATTERN, mergeable_ranks=ranks, special_tokens={})
