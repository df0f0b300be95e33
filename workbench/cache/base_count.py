"""The o200k count of a text, from which every model's count is estimated."""

import string
from collections.abc import Sequence
from typing import TYPE_CHECKING

from workbench.core.text import utf8

if TYPE_CHECKING:
    from tiktoken import Encoding

# Longer texts are sampled. The limit also keeps clear of tiktoken's panic on a million spaces.
_EXACT_UP_TO = 100_000
_WINDOWS, _WINDOW = 48, 1000

_PLAIN = f"{string.ascii_lowercase} ".encode()
_CLASSES = {
    string.ascii_lowercase.encode(): "a",
    string.ascii_uppercase.encode(): "A",
    string.digits.encode(): "0",
    b" \t": " ",
    b"\r\n": "n",
    bytes(range(0x80, 0xC0)): "c",
    bytes(range(0xC0, 0xE0)): "2",
    bytes([0xE0, 0xE1, 0xE2, 0xEE, 0xEF]): "3",
    bytes(range(0xE3, 0xEE)): "k",
    bytes(range(0xF0, 0x100)): "4",
}
_CLASS_OF_BYTE = bytes(
    ord(next((name for members, name in _CLASSES.items() if byte in members), ".")) for byte in range(256)
)
SHAPES = (
    "a",
    "A",
    "0",
    ".",
    " a",
    " A",
    " 0",
    " .",
    "na",
    "n",
    ".a",
    "aA",
    "a0",
    "0a",
    "..",
    "  ",
    "AA",
    "Aa",
    "00",
    "AaA",
    "aAA",
)
"""Runs of character classes whose frequencies predict the count of English, code and JSON."""
# Tokens a character: accented and Cyrillic letters, other scripts, Korean with Japanese and Chinese, and emoji.
_SCRIPT_WEIGHTS = {b"2": 0.33, b"3": 0.5, b"k": 0.72, b"4": 1.5}


def character_classes(text: str) -> bytes:
    """One letter of `_CLASSES` for each UTF-8 byte, so that counting runs at the speed of `bytes.count`."""
    return utf8(text).translate(_CLASS_OF_BYTE)


def shape_counts(text: str) -> list[int]:
    classes = character_classes(text)
    return [classes.count(shape.encode()) for shape in SHAPES]


def estimated(text: str, shape_weights: Sequence[float]) -> float:
    """Without the vocabulary."""
    tokens = sum(count * weight for count, weight in zip(shape_counts(text), shape_weights, strict=True))
    if not text.isascii():
        classes = character_classes(text)
        tokens += sum(classes.count(name) * weight for name, weight in _SCRIPT_WEIGHTS.items())
    return max(tokens, 1 if text else 0)


def base_count(text: str, encoding: "Encoding | None", shape_weights: Sequence[float]) -> float:
    sample = sample_of(text)
    tokens = len(encoding.encode_ordinary(sample)) if encoding else estimated(sample, shape_weights)
    return tokens if sample is text else tokens * len(text) / len(sample)


def rough_size(text: str) -> int:
    """Roughly in proportion to the tokens, and far faster: digits and signs weigh more than letters."""
    return len(text) + len(utf8(text).translate(None, _PLAIN))


def sample_of(text: str) -> str:
    """The text, or evenly spaced windows of it."""
    if len(text) <= _EXACT_UP_TO:
        return text
    stride = len(text) // _WINDOWS
    return "".join(text[start : start + _WINDOW] for start in range(0, stride * _WINDOWS, stride))
