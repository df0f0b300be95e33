"""Tells the forms of text apart: JSON, a Python value, a cURL command, a fenced block, or a plain prompt."""

import re
from dataclasses import replace

from workbench.core.errors import WorkbenchError
from workbench.core.text import utf8
from workbench.files.importing.curl import is_curl, read_curl
from workbench.files.importing.found import Found, PlainPrompt
from workbench.files.importing.python_literal import read_python
from workbench.files.json_text import BrokenJson, parse_json

# A prompt can open with a bracket too: [ROLE], {{persona}}, {name}, "A quotation".
_STRUCTURE = re.compile(
    r"""\s*+(?://[^\n]*+\s*+|/\*.*?\*/\s*+)*+
    (?:\{\s*+(?:["'“‘}\\]|//|/\*|\#\ |<{7}|\w++\s*+:|\Z)
      |\[\s*+(?:[{\["'\]]|//|\Z)
      |"\s*+[{\[]
      |"\w++"\s*+:
      |<{7}\ )""",
    re.VERBOSE | re.DOTALL,
)
_PYTHON = re.compile(r"""[\s\[]*+\{(?:\s|\#[^\n]*+)*+'""")
_PYTHON_ONLY = re.compile(r"""True\b|False\b|None\b|'""")
_FENCE = re.compile(r"(\s*+)(`{3,}+|~{3,}+)[ \t]*+(\w*+)[^\n]*+\n")
# `kwargs = {...}`, or a log line's label ahead of the value.
_LABEL = re.compile(r"""\s*+[^\n{\[]{1,200}?[:=][ \t]*+(?=\[?\s*+\{\s*+["'])""")
_REQUEST_KEY = re.compile(r"""["'](?:messages|contents)["']\s*+:\s*+\[|["']model["']\s*+:""")


def read_form(text: str, source: bytes, named_json: bool = False) -> Found:
    """`named_json`: the file's name or the fence says JSON, so this is never a plain prompt."""
    if not text or text.isspace():
        raise WorkbenchError("this is empty")
    if _STRUCTURE.match(text):
        return _read_structure(text, source)
    if fenced := _fenced(text):
        language, lines, inner = fenced
        # Blank lines keep an error's line number true to the file.
        found = read_form("\n" * lines + inner, utf8(inner), language.lower().startswith("json"))
        return replace(found, value=PlainPrompt(inner)) if isinstance(found.value, PlainPrompt) else found
    if is_curl(text):
        return read_curl(text)
    if (label := _LABEL.match(text)) and _REQUEST_KEY.search(text) and text.rstrip().endswith(("}", "]", ";")):
        blanked = re.sub(r"[^\n]", " ", label[0]) + text[label.end() :].rstrip().removesuffix(";")
        return _read_structure(blanked, utf8(blanked.strip()))
    if named_json:
        return Found(parse_json(text), source)
    if "\0" in text:
        raise WorkbenchError("this is not a text file")
    found = Found(PlainPrompt(text), source)
    if _REQUEST_KEY.search(text):
        return found.noting("The text seems to have a request in it. To open that, give it without the text around it.")
    return found


def _read_structure(text: str, source: bytes) -> Found:
    if _PYTHON.match(text):
        return Found(read_python(text), source)
    try:
        return Found(parse_json(text), source)
    except BrokenJson as error:
        # Python source is often written with double quotes, and gives itself away where JSON stops.
        if not _PYTHON_ONLY.match(text, error.position):
            raise
        try:
            return Found(read_python(text), source)
        except WorkbenchError:
            raise error from None


def _fenced(text: str) -> tuple[str, int, str] | None:
    """The language, the lines ahead and the content, if the whole text is one fenced block."""
    opening = _FENCE.match(text)
    if opening is None:
        return None
    closing = re.compile(rf"^[ \t]*+{opening[2]}+[ \t\r]*+$", re.MULTILINE).search(text, opening.end())
    if closing and text[closing.end() :].strip():
        return None
    return opening[3], opening[0].count("\n"), text[opening.end() : closing.start() if closing else None]
