"""Makes a layout from a path, standard input, a git revision or bytes, and says what had to be assumed."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from workbench.cache.estimator import Estimator
from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout
from workbench.core.patterns import compiled
from workbench.core.request import Dialect, Request
from workbench.core.tree import Json
from workbench.dialects.detect import Detection, detect, possible_readings
from workbench.dialects.registry import FORMATS
from workbench.dialects.secrets import holds_secret
from workbench.files.followed import FileReader, folder_reader, refresh_from
from workbench.files.git_revision import read_revision
from workbench.files.importing import not_requests
from workbench.files.importing.forms import read_form
from workbench.files.importing.results import ExtractedBody, IsALog, IsAResponse, Opened, PlainPrompt
from workbench.files.importing.wrappers import as_sent, unwrap
from workbench.files.json_text import MAX_BYTES, TOO_LARGE, decode
from workbench.files.layout_file import FORMAT_KEY, is_layout, read_layout
from workbench.files.overrides import Overrides
from workbench.files.requests import split_within_limits
from workbench.files.templates import SUFFIXES
from workbench.report.sentences import worded

if TYPE_CHECKING:
    from workbench.files.templates.origin import TemplateOrigin

# Indented a line at a time, the layout of the largest request is larger still, and must open again.
_MAX_LAYOUT_BYTES = 4 * MAX_BYTES
_MOST_DATA_FILE = 2**21
_PROMPT_KEY = compiled(r"""(?:prompts?|template|system|instructions?|persona)\w{0,20}"\s*+:""", re.IGNORECASE)


def open_file(
    estimator: Estimator,
    source: str | Path,
    model: str | None = None,
    provider: str | None = None,
    dialect: Dialect | None = None,
    literal: bool = False,
) -> Opened:
    """Opens a path. A string may also be `-` for standard input, or `REVISION:PATH` if no file has that name."""
    name = "standard input" if source == "-" else str(source)
    with _named(name):
        data, read = _read(source)
        return _open(estimator, data, name, Overrides(model, provider, dialect, literal), read)


def open_bytes(
    estimator: Estimator,
    data: bytes,
    name: str,
    model: str | None = None,
    provider: str | None = None,
    dialect: Dialect | None = None,
    literal: bool = False,
) -> Opened:
    """Bytes have no folder, so a layout's blocks keep their saved text in place of any file that they follow."""
    with _named(name):
        limited = _within_limit(io.BytesIO(data))
        return _open(estimator, limited, name, Overrides(model, provider, dialect, literal), lambda _: None)


def open_revision(estimator: Estimator, revision: str, path: Path) -> Opened:
    """Opens the file as that git revision has it, with any files that it follows."""
    name = f"{revision}:{path.name}"
    with _named(name):
        data, read = read_revision(name, path.parent)
        return _open(estimator, data, name, Overrides(), read)


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except WorkbenchError as error:
        kind = type(error) if isinstance(error, IsALog | IsAResponse) else WorkbenchError
        raise kind(f"{name}: {worded(error)}") from None
    except OSError as error:
        raise WorkbenchError(f"{name}: {error.strerror or error}") from None


def _read(source: str | Path) -> tuple[bytes, FileReader]:
    if source == "-":
        return _within_limit(sys.stdin.buffer), lambda _: None
    path = Path(source)
    if isinstance(source, str) and all(source.rpartition(":")) and not path.drive and not os.path.lexists(path):
        return read_revision(source, Path())
    with path.open("rb") as file:
        return _within_limit(file), folder_reader(path.parent)


def _within_limit(stream: BinaryIO) -> bytes:
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES and FORMAT_KEY.encode() in data[:100]:
        data += stream.read(_MAX_LAYOUT_BYTES)
        if len(data) <= _MAX_LAYOUT_BYTES:
            return data
    if len(data) > MAX_BYTES:
        not_requests.refuse_packed_log(data)
        not_requests.refuse_log_text(data.decode(json.detect_encoding(data), "replace"))
        raise WorkbenchError(TOO_LARGE)
    return data


def _open(estimator: Estimator, data: bytes, name: str, choices: Overrides, read: FileReader) -> Opened:
    if choices.provider:
        estimator.rules_of(choices.provider, choices.model, choices.dialect)  # Refuses a name that is not known.
    not_requests.refuse_packed_log(data)
    text = decode(data)
    not_requests.refuse_event_stream(estimator, text, choices)
    is_source = _suffix(name) in SUFFIXES and bool(text.strip()) and "\0" not in text
    try:
        found = read_form(text, data, _suffix(name))
    except WorkbenchError:
        if is_source:
            return _import_template(estimator, data, name, choices)
        not_requests.refuse_log_text(text)
        raise
    if isinstance(found.value, PlainPrompt):
        return _import_template(estimator, data, name, choices, () if is_source else found.notices)
    if is_layout(found.value):
        layout, notices = refresh_from(read_layout(found.value), read)
        return Opened(name, _with_choices(layout, choices), True, tuple(notices))
    try:
        found = unwrap(found)
        not_requests.refuse_other_values(estimator, found.value, choices)
        return _import_body(estimator, name, as_sent(found), choices)
    except (IsALog, IsAResponse):
        raise
    except WorkbenchError:
        if is_source or (_suffix(name) == "json" and _holds_prompts(text, found.value)):
            return _import_template(estimator, data, name, choices)
        raise


def _holds_prompts(text: str, value: Json) -> bool:
    """A broken request must get its own error, and so must JSON that has no key which names a prompt."""
    is_request = isinstance(value, dict) and bool(value.keys() & {"messages", "contents", "request", "body"})
    return not is_request and len(text) < _MOST_DATA_FILE and bool(_PROMPT_KEY.search(text))


def _with_choices(layout: Layout, choices: Overrides) -> Layout:
    request = layout.request
    if choices.dialect not in (None, request.dialect):
        raise WorkbenchError(f"this layout is in {request.dialect.label}, and only converting it changes that")
    request = replace(request, model=choices.model or request.model, provider=choices.provider or request.provider)
    return replace(layout, outline=replace(layout.outline, request=request))


def _import_body(estimator: Estimator, name: str, found: ExtractedBody, choices: Overrides) -> Opened:
    dialect, certain = _dialect(estimator, found, choices)
    request = Request(
        dialect, found.value, found.url, found.headers, choices.provider, choices.model, found.cached_content
    )
    if not request.model_id:
        request = replace(request, model=found.model)
    if not certain:
        other = next(each for each in possible_readings(found.value) if each is not dialect)
        found = found.noting(f"Read as {dialect.label}, though it could also be {other.label}.")
    outline = split_within_limits(request)
    if holds_secret(request):
        found = found.noting("It holds credentials, which layout files and generated code leave out.")
    return Opened(name, Layout.of(outline, found.source), False, found.notices, not certain)


def _import_template(
    estimator: Estimator, data: bytes, name: str, choices: Overrides, notices: tuple[str, ...] = ()
) -> Opened:
    from workbench.files.templates.origin import TemplateOrigin
    from workbench.files.templates.source_file import read_source

    file = read_source(data, name, _suffix(name), choices.literal)
    if not file.prompts:
        raise WorkbenchError("no prompt is written out in this file. To see what a program sends, use `workbench run`")
    opened = open_template(estimator, TemplateOrigin(file, file.longest_first[0].name, choices))
    return replace(opened, notices=(*notices, *opened.notices))


def open_template(estimator: Estimator, origin: "TemplateOrigin") -> Opened:
    """Opens one prompt of a template or a source file. A file with several opens at the longest."""
    layout, file = origin.layout(estimator), origin.file
    name = f"{file.name}: {origin.name}" if len(file.prompts) > 1 else file.name
    return Opened(name, layout, notices=tuple(origin.notices(layout)), template=origin)


def _suffix(name: str) -> str:
    return name.lower().rpartition(".")[2]


def _dialect(estimator: Estimator, found: ExtractedBody, choices: Overrides) -> Detection:
    detected = detect(found.value, found.url, choices.model or found.model)
    if choices.dialect:
        key = FORMATS[choices.dialect].messages_path(found.value)[0]
        if choices.dialect is not detected.dialect and key not in found.value:
            raise WorkbenchError(f"this cannot be {choices.dialect.label}, as it has no {key}")
        return Detection(choices.dialect, True)
    provider = choices.provider or estimator.provider_at(found.url)
    spoken = [
        each for each in possible_readings(found.value) if provider and each in estimator.providers[provider].dialects
    ]
    return Detection(spoken[0], True) if not detected.certain and len(spoken) == 1 else detected
