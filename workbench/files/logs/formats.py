"""The log formats, in the order in which they are offered a record. The plain one takes the most, so it is last."""

from workbench.files.logs.batch import BatchReader
from workbench.files.logs.bedrock import BedrockReader
from workbench.files.logs.claude_code import ClaudeCodeReader
from workbench.files.logs.codex import CodexReader
from workbench.files.logs.gemini_cli import GeminiCliReader
from workbench.files.logs.har import HarReader
from workbench.files.logs.litellm import LiteLlmReader
from workbench.files.logs.open_telemetry import OpenTelemetryReader
from workbench.files.logs.openclaw import OpenClawReader
from workbench.files.logs.plain import PlainReader
from workbench.files.logs.reader import Reader

READERS: tuple[type[Reader], ...] = (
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
