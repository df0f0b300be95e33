"""Tells the log formats apart by their records."""

from workbench.core.tree import JsonObject
from workbench.files.logs.batch import BatchReader
from workbench.files.logs.bedrock import BedrockReader
from workbench.files.logs.claude_code import ClaudeCodeReader
from workbench.files.logs.codex import CodexReader
from workbench.files.logs.gemini_cli import GeminiCliReader
from workbench.files.logs.har import HarReader
from workbench.files.logs.ledger import Ledger
from workbench.files.logs.litellm import LiteLlmReader
from workbench.files.logs.open_telemetry import OpenTelemetryReader
from workbench.files.logs.openclaw import OpenClawReader
from workbench.files.logs.plain import PlainReader
from workbench.files.logs.reader import Reader

# The plain format takes the most, so it is asked last.
_READERS: tuple[type[Reader], ...] = (
    HarReader,
    OpenClawReader,
    LiteLlmReader,
    BedrockReader,
    BatchReader,
    OpenTelemetryReader,
    CodexReader,
    GeminiCliReader,
    ClaudeCodeReader,
    PlainReader,
)


class Readers:
    def __init__(self, ledger: Ledger) -> None:
        self._all = [reader(ledger) for reader in _READERS]
        self._with_request = [reader for reader in self._all if isinstance(reader, HarReader | PlainReader)]

    def of(self, record: JsonObject) -> Reader | None:
        """People add keys of their own to a plain log, which must not make a line look like another format's."""
        candidates = self._with_request if "request" in record else self._all
        return next((reader for reader in candidates if reader.claims(record)), None)
