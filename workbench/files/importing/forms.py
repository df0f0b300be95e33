"""Tells the forms of text apart: JSON, a Python value, a cURL command, a fenced block, or a plain prompt."""

import re

from workbench.core.errors import WorkbenchError
from workbench.core.patterns import compiled
from workbench.core.text import utf8
from workbench.files.fence import whole_fence
from workbench.files.importing.curl import is_curl, read_curl
from workbench.files.importing.python_literal import read_python
from workbench.files.importing.results import ExtractedBody, PlainPrompt
from workbench.files.json_text import BrokenJson, parse_json

# This finds the start of JSON or a Python value, even a broken one: an object with a key, a list of objects or strings,
# a string with JSON inside, a key with no brace ahead of it, or a merge conflict. The first character is not enough,
# because a prompt can open with one too: [ROLE], {{persona}}, {name}, "A quotation".
_STRUCTURE = compiled(
    r"""\s*+(?>//[^\n]*+\s*+|/\*.*?\*/\s*+)*+
    (?:\{\s*+(?:["'“‘}\\]|//|/\*|\#\ |<{7}|\w++\s*+:|\Z)
      |\[\s*+(?:[{\["'\]]|//|\Z)
      |"(?>\\++["nr]|\s)*+[{\[]
      |b?'(?>\\[nr]|\s)*+[{\[](?>\\[nr]|[\s{])*+"
      |"\w++"\s*+:
      |<{7}\ )""",
    re.VERBOSE | re.DOTALL,
)
_PYTHON = compiled(r"""\s*+b?'|[\s\[]*+\{(?>\s|\#[^\n]*+)*+'""")
_PYTHON_ONLY = compiled(r"""True\b|False\b|None\b|'""")
# A label is up to three lines ahead of the value, such as a title, a log line's label, or `kwargs =`.
_LABEL = compiled(r"""(?>\s*+(?![{\[]\s*+["'{])[^\n{]{1,200}+){1,3}+\s*+(?=\[?\s*+\{\s*+["'])""")
_REQUEST_KEY = compiled(
    r"""["'](?:(?:messages|contents|input)["']\s*+:\s*+\[\s*+\{
    |role["']\s*+:\s*+["']user
    |model["']\s*+:\s*+["'](?:gpt|gemini|claude|o\d))""",
    re.VERBOSE,
)
# This finds a header with a real key. It needs a digit, because documentation writes $KEY or YOUR_API_KEY.
_KEY_HEADER = compiled(r"""(?:api-key["']?:|bearer)[ "']*+(?=[\w.-]{0,200}\d)[\w.-]{16}""", re.IGNORECASE)
_JSON_SUFFIXES = ("json", "jsonl", "ndjson", "har")


def read_form(text: str, source: bytes, kind: str = "") -> ExtractedBody:
    """Extracts the body or the prompt from a text.

    `kind` is the file's suffix or the fence's language. A text that calls itself JSON is never a plain prompt.
    """
    if not text or text.isspace():
        raise WorkbenchError("this is empty")
    if _STRUCTURE.match(text):
        return _read_structure(text, source)
    if fence := whole_fence(text):
        inner = text[fence.start : fence.end]
        # Blank lines keep an error's line number true to the file.
        return read_form("\n" * text.count("\n", 0, fence.start) + inner, utf8(inner), fence.language.lower())
    if is_curl(text):
        return read_curl(text)
    if kind != "md" and (value := _without_label(text)):
        return _read_structure(value, utf8(value.strip())).noting("The text ahead of the request is left out.")
    if kind in _JSON_SUFFIXES:
        return ExtractedBody(parse_json(text), source)
    if "\0" in text:
        raise WorkbenchError("this is not a text file")
    return _read_prompt(text, source)


def _read_prompt(text: str, source: bytes) -> ExtractedBody:
    found = ExtractedBody(PlainPrompt(text), source)
    if not _REQUEST_KEY.search(text):
        return found
    # Taken as a prompt, the key would be saved and sent with it.
    if key := _KEY_HEADER.search(text):
        line = text.count("\n", 0, key.start()) + 1
        raise WorkbenchError(
            f"this text has a request in it, and an API key at line {line}: give the body or the cURL command alone"
        )
    return found.noting("The text seems to have a request in it. To open that, give it without the text around it.")


def _read_structure(text: str, source: bytes) -> ExtractedBody:
    if _PYTHON.match(text):
        return ExtractedBody(read_python(text), source)
    try:
        return ExtractedBody(parse_json(text), source)
    except BrokenJson as error:
        # Python source is often written with double quotes, and gives itself away where JSON stops.
        if not _PYTHON_ONLY.match(text, error.position):
            raise
        try:
            return ExtractedBody(read_python(text), source)
        except WorkbenchError:
            raise error from None


def _without_label(text: str) -> str | None:
    """Returns the request that follows a label, with the label blanked so that errors keep their positions."""
    label = _LABEL.match(text)
    if label is None or not _REQUEST_KEY.search(text):
        return None
    # A bracket that ends the label opens a list of messages.
    start = len(label[0].rstrip().removesuffix("["))
    value = text[start:].rstrip().removesuffix(";")
    if not (value.endswith(("}", "]")) or text[:start].rstrip().endswith("=")):
        return None
    return re.sub(r"[^\n]", " ", text[:start]) + value
