"""From a path or bytes to a layout."""

import sys
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout
from workbench.core.request import Dialect, Request
from workbench.dialects.detect import detect
from workbench.files.importing.results import Opened
from workbench.files.json_text import decode, parse_json
from workbench.files.layout_reader import is_layout, read_layout
from workbench.files.requests import admit


def open_file(
    source: str | Path, model: str | None = None, provider: str | None = None, dialect: Dialect | None = None
) -> Opened:
    try:
        data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    except OSError as error:
        raise WorkbenchError(f"{source}: {error.strerror}") from error
    return open_bytes(data, str(source), model, provider, dialect)


def open_bytes(
    data: bytes, name: str, model: str | None = None, provider: str | None = None, dialect: Dialect | None = None
) -> Opened:
    try:
        body = parse_json(decode(data))
        if is_layout(body):
            return Opened(name, read_layout(body), True)
        request = Request(dialect or detect(body, None, model).dialect, body, provider=provider, model=model)
        return Opened(name, Layout.of(admit(request), data))
    except WorkbenchError as error:
        raise WorkbenchError(f"{name}: {error}") from error
