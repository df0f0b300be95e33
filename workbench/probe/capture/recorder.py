"""Writes exchanges to the capture's log, on threads of its own so that other calls go on meanwhile.

The log holds people's prompts, so only its owner can read it.
"""

import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from io import FileIO
from pathlib import Path

from workbench.core.call import Call
from workbench.core.endpoint import Endpoint
from workbench.core.errors import WorkbenchError, errors_in
from workbench.core.home import data_folder
from workbench.dialects.registry import dialect_at
from workbench.files.logs import call_line
from workbench.probe.capture.caller_keys import KeyRemover
from workbench.probe.capture.exchange import Exchange

# With several threads, a small call does not queue behind a large one.
_THREADS = 8
_OWNER_ONLY = 0o600
# Every line of a capture starts like this. Many other logs start with a time, and access logs with a URL and a status.
_OPENING = re.compile(
    r'\{"time":"[\d:.T-]+\+00:00","url":"(?P<url>[^"]+)",'
    r'(?>"(?:provider|account|upstream|miss_reason)":"[^"]*",){0,4}"status":\d+'
    r'(\}|,"(incomplete|simulated|first_token|headers|request|response|observed)":)'
)
_OPENING_BYTES = 8192


class Recorder:
    def __init__(
        self, log: Path, endpoint: Endpoint, on_call: Callable[[Call], object], warn: Callable[[str], None]
    ) -> None:
        self.recorded = self.lost = 0
        self._log, self._endpoint, self._on_call, self._warn = log, endpoint, on_call, warn
        self._remover = KeyRemover()
        self._accounts: dict[str, str] = {}
        self._threads = ThreadPoolExecutor(_THREADS)
        self._writing = threading.Lock()

    def record(self, exchange: Exchange) -> Future[None]:
        """Returns a future that is done when the line has been written, or has failed to be."""
        return self._threads.submit(self._record, exchange)

    def finish(self) -> None:
        self._threads.shutdown()

    def _label(self, account: str) -> str:
        """Numbers the accounts as they appear.

        A digest differs in every run, so one account would look like two in a log that is added to.
        """
        with self._writing:
            return account and self._accounts.setdefault(account, str(len(self._accounts) + 1))

    def _record(self, exchange: Exchange) -> None:
        provider, request, call = self._endpoint.provider, None, None
        try:
            request = exchange.request(provider, self._remover)
        except Exception as error:
            self._warn(f"A call's request was not recorded, only its status and usage: {_reason(error)}.")
        try:
            call = replace(exchange.as_call(request, provider, self._remover), account=self._label(exchange.account))
            line = call_line(call, self._endpoint.simulated, exchange.recorded_url(self._remover))
            with self._writing:
                append_line(self._log, line)
                self.recorded += 1
        except Exception as error:
            with self._writing:
                self.lost += 1
            self._warn(f"A call was answered but not recorded: {_reason(error)}.")
        if call:
            self._on_call(call)


def _reason(error: Exception) -> str:
    """Describes an error. Only our own messages are repeated, because only they are known to quote no key."""
    return str(error) if isinstance(error, WorkbenchError) else type(error).__name__


def new_log_path() -> Path:
    """Two captures can start within one second, and must not share a log, so the name has a random part."""
    folder = data_folder() / "captures"
    with errors_in(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / f"capture-{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(4).hex()}.jsonl"


def start_log(path: Path) -> None:
    """Makes the file, or takes up an earlier capture's. Any other file is left as it is."""
    with errors_in(path):
        if path.exists() and not path.is_file():
            raise WorkbenchError("the log must be a file")
        with _opened(path) as file:
            file.seek(0)
            head = file.read(_OPENING_BYTES).decode(errors="replace")
        opening = _OPENING.match(head)
        if head and not (opening and dialect_at(opening["url"])):
            raise WorkbenchError("this file exists and is not a capture's log, so nothing is added to it")
        path.chmod(_OWNER_ONLY)


def append_line(path: Path, line: str) -> None:
    """Writes all of the line or none. It opens the file each time, so that it can be moved while the capture runs."""
    with errors_in(path), _opened(path) as file:
        # A line that a crash cut short must not take the next one with it.
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        unfinished = file.read(1) not in (b"", b"\n")
        data, written = b"\n" * unfinished + line.encode(), 0
        try:
            while written < len(data):
                written += file.write(data[written:])
        except OSError:
            if written:
                file.truncate(file.tell() - written)
            raise


def _opened(path: Path) -> FileIO:
    return open(path, "a+b", buffering=0, opener=lambda name, flags: os.open(name, flags, _OWNER_ONLY))
