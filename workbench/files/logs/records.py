"""Reads the JSON objects of a stream one at a time: JSON Lines, an array, documents in a row or a HAR's entries."""

import codecs
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeVar

import msgspec

from workbench.core.tree import Json, JsonObject
from workbench.files.json_text import MAX_BYTES, as_on_every_python
from workbench.files.logs.interning import Interner

_CHUNK = 1 << 20
_MAX_RECORD = MAX_BYTES
_TOO_LONG = f"this record is larger than {_MAX_RECORD // 2**20} MB, which is the limit for one record of a log"
# Parsed JSON can take thirty times the memory of its text, so a longer record is parsed only once it is whole.
_LARGE_RECORD = 4 << 20
_DEEPEST_INDENT = 1000
# Joining two Windows files leaves a byte order mark between their records.
_GAP = re.compile(r"[\s,\[\]\ufeff]*")
_ARRAY = re.compile(r"\s*\[\s*\{")
_HAR = re.compile(r'\s*\{\s*"log"\s*:\s*\{.*?"entries"\s*:\s*\[', re.DOTALL)
# A program may print a warning between its records.
_REMARK = re.compile(r'(?!.*(?i:token))[^{}"\n]{0,1000}$', re.MULTILINE)
_UNDECODED = re.compile("[\udc80-\udcff]")
# The parser points at the start of a cut-off literal or escape, which is at most this far from the end.
_LONGEST_TOKEN = 12
_LONG_LINE = 8192
_DECODER = json.JSONDecoder()
_Skimmed = TypeVar("_Skimmed")
_Skipped = Callable[[int, str, bool], None]
"""This is told the line and the fault of whatever the scanner skips, and whether that could be a call."""


class RecordScanner:
    """Yields each record with its line, and holds only one chunk of the text at a time."""

    def __init__(self, stream: io.BufferedIOBase, head: bytes, interner: Interner, skipped: _Skipped) -> None:
        self._stream, self._interner, self._skipped = stream, interner, skipped
        decoder = codecs.getincrementaldecoder(json.detect_encoding(head))("surrogateescape")
        self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
        self._text, self._position, self._line = "", 0, 1
        self._ended = self._undecoded = False
        self._damage = ""

    def skimmed(
        self, skim: Callable[[bytes], _Skimmed | Json], kind: type[_Skimmed]
    ) -> Iterator[tuple[int, _Skimmed | JsonObject]]:
        """Reads UTF-8 JSON Lines with a faster parser, and scans the rest from the first line that this refuses."""
        # The scan meets a fault of the stream again, and reports it.
        with suppress(OSError, EOFError, zlib.error):
            for line in iter(partial(self._stream.readline, _MAX_RECORD), b""):
                try:
                    record = skim(line)
                except (ValueError, RecursionError):
                    record = None
                if isinstance(record, (kind, dict)):
                    yield self._line, record
                elif line.strip():
                    self._text = self._decoded(line)
                    break
                self._line += 1
        yield from self

    def __iter__(self) -> Iterator[tuple[int, JsonObject]]:
        self._fill()
        har = _HAR.match(self._text)
        unclosed = bool(har or _ARRAY.match(self._text))
        self._advance(har.end() if har else 0)
        size = 0
        while True:
            closes_list, indent = self._skip_gap()
            if closes_list:
                unclosed = False
            if self._position == len(self._text) or (har and not unclosed):
                break
            # Parsing a record that the chunk cuts short is wasted, and the next is likely as long as the last.
            if len(self._text) - self._position < min(2 * size, _MAX_RECORD):
                self._fill()
            line = self._line
            try:
                value, size = self._decode(long_lines=size > _LONG_LINE)
            except ValueError as fault:
                self._skipped(line, str(fault), not _REMARK.match(self._text, self._position))
                self._skip_record(indent)
                unclosed = unclosed and self._position < len(self._text)
            else:
                yield line, value
        if self._damage or unclosed:
            self._skipped(self._line, self._damage or "the file is cut off before the end of its list", True)

    def _decode(self, long_lines: bool) -> tuple[JsonObject, int]:
        if self._text[self._position] != "{":
            raise ValueError("this is not a JSON object")
        line_end = self._text.find("\n", self._position) if long_lines else -1
        shortcut = self._interner.parse_line(self._text[self._position : line_end]) if line_end > 0 else None
        value, size = shortcut or self._parse()
        if size > _MAX_RECORD:
            raise ValueError(_TOO_LONG)
        if self._undecoded and _UNDECODED.search(self._text, self._position, self._position + size):
            raise ValueError("the text is not UTF-8: save the file as UTF-8")
        if shortcut:
            self._position += size
        else:
            self._advance(self._position + size)
        return value, size

    def _parse(self) -> tuple[JsonObject, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except RecursionError:
                raise ValueError("the JSON is nested too deeply") from None
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated") or error.pos >= len(self._text) - _LONGEST_TOKEN
                if self._ended or not ran_out:
                    raise ValueError(self._describe(as_on_every_python(error))) from None
                self._fill_record()
            else:
                return value, end - self._position

    def _fill_record(self) -> None:
        """Reads more of a record that is not whole yet, and all of it if it is large."""
        while len(self._text) - self._position <= _MAX_RECORD:
            self._fill()
            if self._ended or len(self._text) < _LARGE_RECORD or not _is_cut_short(self._text):
                return
            if not self._text.isascii() and len(self._text.encode(errors="replace")) > _MAX_RECORD:
                break
        raise ValueError(_TOO_LONG)

    def _describe(self, error: json.JSONDecodeError) -> str:
        text, start = self._text, self._position
        line_end = text.find("\n", start)
        in_lines = line_end > start and text[line_end + 1 : line_end + 2] in ("{", "")
        at_end = error.msg.startswith("Unterminated") or not text[error.pos : error.pos + _LONGEST_TOKEN].strip()
        if at_end or (in_lines and error.pos >= line_end):
            return "the JSON is cut off"
        line = self._line + text.count("\n", start, error.pos)
        where = f"character {error.pos - start + 1:,}" if line == self._line else f"line {line:,}"
        return f"this is not valid JSON ({error.msg.removesuffix(' at').lower()} at {where})"

    def _skip_gap(self) -> tuple[bool, int]:
        """Returns whether the gap closes a list, and how far the next record is indented."""
        closes_list, indent = False, 0
        while True:
            found = _GAP.match(self._text, self._position)
            assert found
            _, line_end, last_line = found[0].rpartition("\n")
            closes_list, indent = closes_list or "]" in found[0], len(last_line) + (0 if line_end else indent)
            self._advance(found.end())
            if self._position < len(self._text) or self._ended:
                return closes_list, min(indent, _DEEPEST_INDENT)
            self._fill()

    def _skip_record(self, indent: int) -> None:
        """Skips to the next line outside this record. The lines inside an indented record are indented more deeply."""
        following = re.compile(rf"\n[ \t]{{0,{indent}}}[^\s}}]")
        while not (found := following.search(self._text, self._position)) and not self._ended:
            self._advance(max(self._position, len(self._text) - indent - 1))
            self._fill()
        self._advance(found.start() if found else len(self._text))

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _fill(self) -> None:
        """Doubles what is left, up to the limit of a record, so that a huge one is looked at only a few times."""
        pieces = [self._text[self._position :]]
        wanted = max(_CHUNK, min(len(pieces[0]), _MAX_RECORD - len(pieces[0])))
        while wanted > 0 and not self._ended:
            pieces.append(self._read())
            wanted -= len(pieces[-1])
        self._text, self._position = "".join(pieces), 0

    def _read(self) -> str:
        try:
            data = self._stream.read1(_CHUNK)
            text = self._decoded(data)
        except EOFError:
            data, text, self._damage = b"", "", "the compressed file is cut off"
        except (OSError, zlib.error, UnicodeError) as error:
            data, text, self._damage = b"", "", f"the rest of the file cannot be read ({error})"
        self._ended = not data
        return text

    def _decoded(self, data: bytes) -> str:
        text = self._decoder.decode(data)
        if not text.isascii() and _UNDECODED.search(text):
            self._undecoded = True
        return text


def _is_cut_short(text: str) -> bool:
    """Checks the JSON without building its values. Any other fault is left for the parser to describe."""
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError) as error:
        return "truncated" in str(error)
    return False
