"""Lists the formats of log, and hands each record of a file to the reader of its format."""

import gzip
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import cast

from workbench.core.tree import JsonObject
from workbench.files.logs.batch import BatchReader
from workbench.files.logs.bedrock import BedrockReader
from workbench.files.logs.claude_code import ClaudeCodeReader
from workbench.files.logs.claude_code_lines import TranscriptLine, skim_line
from workbench.files.logs.codex import CodexReader
from workbench.files.logs.collector import UNKNOWN_COUNTS, CallCollector
from workbench.files.logs.exchanges import HarReader, ProxyTraceReader
from workbench.files.logs.gemini_cli import GeminiCliReader
from workbench.files.logs.langfuse import LangfuseReader
from workbench.files.logs.litellm import LiteLlmReader
from workbench.files.logs.open_telemetry import OpenTelemetryReader
from workbench.files.logs.openclaw import OpenClawReader
from workbench.files.logs.opencode import OpencodeReader
from workbench.files.logs.pi import PiReader
from workbench.files.logs.plain import PlainReader
from workbench.files.logs.reader import Reader
from workbench.files.logs.records import RecordScanner
from workbench.files.logs.tables import delimiter_of, table_rows
from workbench.files.logs.usage_exports import AnthropicExportReader, OpenRouterExportReader
from workbench.files.logs.values import damaged_count, holds_counts, is_plain_call, objects_at

_GZIP = b"\x1f\x8b"
_OTHER_PACKINGS = {b"\x28\xb5\x2f\xfd": "zstd", b"BZh": "bzip2", b"\xfd7zXZ": "xz", b"PK\x03\x04": "zip"}
_HEAD = 1 << 16
_COUNT_IN_TEXT = re.compile(rb"(input|prompt|cached?)[_ .]?token|tokens_prompt|token_?count", re.IGNORECASE)
_TRANSCRIPT = re.compile(rb'\{(?=.*"(sessionId|parentUuid|leafUuid|messageId)")(?=.*"type")')
# Exports and APIs wrap their records in lists under these keys.
_WRAPPERS = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "spans"),
    *("observations", "trace.observations", "traces", "data", "log.entries"),
)
# People add keys of their own to a plain log, which must not make a line with a request look like another format's.
_WITH_REQUEST: tuple[type[Reader], ...] = (HarReader, ProxyTraceReader, PlainReader)
_TABLES = (OpenRouterExportReader, AnthropicExportReader, LiteLlmReader)
# The plain format claims the widest range of records, so it is asked last.
_READERS: tuple[type[Reader], ...] = (
    LangfuseReader,
    ClaudeCodeReader,
    OpenClawReader,
    *_TABLES,
    BedrockReader,
    BatchReader,
    OpenTelemetryReader,
    CodexReader,
    GeminiCliReader,
    PiReader,
    OpencodeReader,
    PlainReader,
)


def make_readers(calls: CallCollector) -> dict[type[Reader], Reader]:
    return {kind: kind(calls) for kind in dict.fromkeys((*_WITH_REQUEST, *_READERS))}


class FileReading:
    """Reads one file, and remembers what kind of file it turned out to be."""

    def __init__(self, calls: CallCollector, readers: Mapping[type[Reader], Reader]) -> None:
        self._calls, self._readers = calls, readers
        self.used: dict[type[Reader], None] = {}
        """These readers have claimed a record."""
        self.may_hold_calls = False
        """The file seems to count tokens, or cannot be looked into."""
        self._strangers: list[int] = []
        """These lines hold nothing of use."""

    def read(self, raw: io.BufferedReader, tell: Callable[[], None] | None) -> None:
        calls = self._calls
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
        before, head = len(calls.problems), stream.peek(_HEAD)[:_HEAD]

        def skipped(line: int, message: str, left_out: bool = True) -> None:
            calls.report_problem(message, line, left_out)
            # What cannot be parsed is judged by the words that the file begins with.
            if len(calls.problems) == before + 1 and _COUNT_IN_TEXT.search(head):
                self.may_hold_calls = True
            if tell:
                tell()

        if packing := next((name for sign, name in _OTHER_PACKINGS.items() if head.startswith(sign)), None):
            self.may_hold_calls = True
            skipped(1, f"it is compressed with {packing}, and only gzip is read: unpack it first")
            return
        transcripts = cast(ClaudeCodeReader, self._readers[ClaudeCodeReader])
        for calls.line, record in self._records(stream, head, skipped):
            try:
                if isinstance(record, dict):
                    self._read_record(record)
                else:
                    self.used[ClaudeCodeReader] = None
                    transcripts.read_line(record)
            except RecursionError:
                calls.report_problem("the JSON is nested too deeply")
            if tell:
                tell()
        if not any(reader.has_other_records for reader in self.used):
            for line in self._strangers:
                calls.report_problem("it holds no request and no usage", line, left_out=False)
            calls.problems[before:] = sorted(calls.problems[before:])

    def _records(
        self, stream: io.BufferedIOBase, head: bytes, skipped: Callable[..., None]
    ) -> Iterable[tuple[int, JsonObject | TranscriptLine]]:
        def is_header(names: JsonObject) -> bool:
            return any(self._readers[kind].claims(names) for kind in _TABLES)

        encoding = json.detect_encoding(head)
        opening = head.decode(encoding, "replace")
        if not opening.lstrip().startswith(("{", "[")) and (delimiter := delimiter_of(opening, is_header)):
            return table_rows(stream.read().decode(encoding, "replace"), delimiter, is_header, skipped)
        scanner = RecordScanner(stream, head[:4], self._calls.interner, skipped)
        return scanner.skimmed(skim_line, TranscriptLine) if _TRANSCRIPT.match(head) else scanner

    def _read_record(self, record: JsonObject) -> None:
        for kind in _WITH_REQUEST if "request" in record else _READERS:
            if kind is PlainReader and self._unwrap(record):
                return
            if self._readers[kind].claims(record):
                self.used[kind], self._calls.log_format = None, kind.label
                self._readers[kind].read(record)
                return
        if holds_counts(record) or damaged_count(record):
            self.may_hold_calls = True
            self._calls.report_problem(UNKNOWN_COUNTS)
        else:
            self._strangers.append(self._calls.line)

    def _unwrap(self, record: JsonObject) -> bool:
        """Reads the records inside a wrapper, and says whether this was one."""
        if is_plain_call(record):
            return False
        inner = [each for key in _WRAPPERS for each in objects_at(record, key)]
        for each in inner:
            self._read_record(each)
        return bool(inner)
