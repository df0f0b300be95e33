"""Runs the user's program with its SDKs pointed at a capture."""

import codecs
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, NamedTuple, cast

from workbench.cache.estimator import Estimator
from workbench.core.call import Call
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError
from workbench.files.presets import preset_facts
from workbench.files.templates.prompt import MARKER
from workbench.probe.capture import Capture

PLACEHOLDER_KEY = "sandbox-placeholder-not-a-key"
# The usual SDKs refuse to start with no key. Others are left unset, as a program may choose a provider by its key.
_ALWAYS_SET = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY")
_PROVIDER_KEY = re.compile(
    r"(?:ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GENERATIVE_AI|AZURE_(?:AI_)?API|AI_GATEWAY|LITELLM|LLM|PORTKEY|HELICONE"
    r"|COHERE|CEREBRAS|PERPLEXITY|TOGETHER|FIREWORKS|OPENROUTER|DEEPINFRA)\w*(?:(?<!CACHE_)KEYS?|TOKEN)(?:_?\d+|_[a-z]+)?$",
    re.IGNORECASE,
)
# A key under a name such as API_KEY is told by how its provider starts it.
_KEY_VALUE = re.compile(r"""["']?(?:sk-|gsk_|xai-|pplx-|csk-)[\w-]{20}""")
_SETTING_VALUE = re.compile(r"""["']?(?:\d{1,7}|true|false|[/~.].*)["']?""", re.IGNORECASE)
"""A number, a switch or a path is no key, whatever its name."""
_LOOPBACK = "127.0.0.1"
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 2
KEPT_CHARACTERS = 50_000
"""Only this much of the end of a detached program's output is kept."""
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


class RunProgress(NamedTuple):
    process: subprocess.Popen[bytes]
    run: int
    """Runs count from 1."""
    calls: int
    output: str
    """A detached program has printed this since the last time."""


class RunResult(NamedTuple):
    log: Path
    calls: int
    status: int
    """This is the exit status of the last run."""
    stopped: bool
    warnings: tuple[str, ...]
    sent_marker: bool
    """A template's breakpoint line reached the provider as text, so the program does not cut its prompt there yet."""
    is_complete: bool
    """This is false if some calls could not be written to the log."""


def run_program(
    estimator: Estimator,
    endpoint: Endpoint,
    command: Sequence[str],
    times: int,
    attend: Callable[[RunProgress], bool],
    *,
    folder: Path | None = None,
    output: IO[str] | None = None,
    detached: bool = False,
) -> RunResult:
    """Runs the command so many `times` under one capture, with no shell. A failure or a stop ends the series.

    `attend` is called many times a second and once after each run, and returns whether the user wants to stop.
    A program in a terminal is left to end by itself, and `output` takes its standard output in place of ours.
    A `detached` one reads no input, prints to `attend`, and on a stop is ended with the processes that it started.
    """
    warnings: list[str] = []
    markers: list[bool] = []

    def look_at(call: Call) -> None:
        markers.append(call.request is not None and MARKER in str(call.request.body))

    capture, status, stopped = Capture(estimator, endpoint, look_at, warnings.append, port=0), 0, False
    try:
        for run in range(1, times + 1):
            process = _start(capture, command, folder, output, detached)
            printed = _Output(cast("BufferedReader | None", process.stdout))
            try:
                while process.returncode is None:
                    if attend(RunProgress(process, run, capture.recorder.recorded, printed.take())) and detached:
                        break
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL_SECONDS)
            finally:
                if detached:
                    _end(process)
            printed.reader.join(_GRACE_SECONDS)
            status = process.wait()
            stopped = attend(RunProgress(process, run, capture.recorder.recorded, printed.take()))
            if status or stopped:
                break
    finally:
        capture.stop()
    said = tuple(dict.fromkeys(filter(None, (*warnings, capture.loss))))
    return RunResult(capture.log, capture.recorder.recorded, status, stopped, said, any(markers), not capture.loss)


def _start(
    capture: Capture, command: Sequence[str], folder: Path | None, output: IO[str] | None, detached: bool
) -> subprocess.Popen[bytes]:
    try:
        environment = program_environment(capture, os.environ, folder or Path(), command)
        if not detached:
            return subprocess.Popen(command, cwd=folder, env=environment, stdout=output)
        return subprocess.Popen(
            command,
            cwd=folder,
            env={"PYTHONUNBUFFERED": "1", **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except OSError as error:
        raise WorkbenchError(f"{command[0]}: could not be started: {error.strerror}") from None


def _end(process: subprocess.Popen[bytes]) -> None:
    """Ends a program that is still running, with the processes that it started."""
    if process.returncode is None:
        _signal(process, at_once=False)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        _signal(process, at_once=True)
    process.wait()


def _signal(process: subprocess.Popen[bytes], at_once: bool) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.terminate()
        else:
            os.killpg(process.pid, signal.SIGKILL if at_once else signal.SIGTERM)


class _Output:
    """A thread of its own empties the pipe, so the program never waits for the window."""

    def __init__(self, pipe: BufferedReader | None) -> None:
        self._text, self._lock = "", threading.Lock()
        self.reader = threading.Thread(target=self._read if pipe else None, args=(pipe,), daemon=True)
        self.reader.start()

    def take(self) -> str:
        with self._lock:
            text, self._text = self._text, ""
        return _TERMINAL_CODES.sub("", text)

    def _read(self, pipe: BufferedReader) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with pipe:
            while data := pipe.read1():
                with self._lock:
                    self._text = (self._text + decoder.decode(data))[-KEPT_CHARACTERS:]


def program_environment(
    capture: Capture, own: Mapping[str, str], folder: Path, command: Sequence[str] = ()
) -> dict[str, str]:
    """With the sandbox, provider keys become placeholders, so a client that ignores the base URL is not billed."""
    environment = {**own, **capture.variables}
    bypassed = ",".join(filter(None, (own.get("no_proxy") or own.get("NO_PROXY"), _LOOPBACK)))
    environment |= dict.fromkeys(("NO_PROXY", "no_proxy"), bypassed) if "*" not in bypassed else {}
    if capture.endpoint.simulated:
        listed = {name for facts in preset_facts().values() for name in _names(facts.get("key_env"))}
        script_folders = [(folder / each).parent for each in command if os.path.isfile(folder / each)]  # noqa: PTH113
        settings = [*own.items(), *_dotenv_settings([folder, *script_folders])]
        keys = [name for name, value in settings if name in listed or _is_key(name, value)]
        environment |= dict.fromkeys((*_ALWAYS_SET, *keys), PLACEHOLDER_KEY)
        environment["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"] = capture.address
    return environment


def _names(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else []


def _is_key(name: str, value: str) -> bool:
    return bool(_KEY_VALUE.match(value) or (_PROVIDER_KEY.search(name) and not _SETTING_VALUE.fullmatch(value)))


def _dotenv_settings(folders: Sequence[Path]) -> Iterator[tuple[str, str]]:
    """A `.env` file does not replace a variable that is set, so setting its names keeps its keys from the program.

    Loaders look for the file beside the script or in the working folder, and then in each folder above.
    """
    for folder in {each for start in folders for each in (start.resolve(), *start.resolve().parents)}:
        for path in folder.glob(".env*"):
            with suppress(OSError):
                text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
                yield from re.findall(r"^[ \t]*(?:export\s+)?(\w+)[ \t]*=[ \t]*(\S*)", text, re.MULTILINE)
