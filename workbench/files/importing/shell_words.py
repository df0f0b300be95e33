"""Splits shell text into commands and words. Nothing is expanded or run: `$KEY` and `$(...)` stay as written.

`shlex` knows neither the `$'...'` that browsers write, nor here-documents, nor Windows' carets.
"""

import re
from dataclasses import dataclass, field

from workbench.core.errors import WorkbenchError
from workbench.core.patterns import compiled

_TOKEN = compiled(
    r"""(?P<gap>(?>[^\S\n]|[\\`^][^\S\n]*+\n)++|(?<!\S)\#[^\n]*+)
    |(?P<here><<-?[ \t]*+(?P<quote>['"\\]?)(?P<tag>\w++)['"]?)
    |(?P<end>[\n;|]|&&)
    |'(?P<single>[^']*+)'
    |\$'(?P<ansi>(?>[^'\\]++|\\.)*+)'
    |"(?P<double>(?>[^"\\]++|\\.)*+)"
    |\\(?P<escaped>.?)
    |(?P<bare>[^\s'"\\$;|&<`^]++|[$&<`^])""",
    re.VERBOSE | re.DOTALL,
)
_ANSI_ESCAPE = compiled(r"(?:\\x[0-9a-fA-F]{2})+|\\(?:u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.S)
_ANSI_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"', "?": "?"}


@dataclass
class ShellCommand:
    words: list[str] = field(default_factory=list)
    here_document: str | None = None


def split_commands(text: str) -> list[ShellCommand]:
    text = text.replace("\r\n", "\n")
    if re.search(r"""curl(?:\.exe)? (?:--url )?\^"|^[ \t]*-[-\w]+ \^\"""", text, re.MULTILINE):
        text = re.sub(r"\^(?:\n(\n?)|(.))", r"\1\2", text)
    commands, position = [ShellCommand()], 0
    pieces: list[str] = []
    text += "\n"
    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None:
            line = text.count("\n", 0, position) + 1
            raise WorkbenchError(
                f"the quote at line {line} of the cURL command is never closed: "
                "the command is cut off, or an apostrophe in the body ends its quotes early"
            )
        position = token.end()
        if token.lastgroup not in ("gap", "here", "end"):
            pieces.append(_unquoted(token))
            continue
        if pieces:
            commands[-1].words.append("".join(pieces))
            pieces = []
        if token["here"]:
            commands[-1].here_document, text = _take_here_document(text, token)
        elif token["end"]:
            commands.append(ShellCommand())
    return [command for command in commands if command.words]


def _unquoted(token: re.Match[str]) -> str:
    text = token[token.lastgroup or 0]
    if token.lastgroup == "double":
        return re.sub(r'\\(?:\n|(["\\$`]))', r"\1", text)
    if token.lastgroup == "ansi":
        # Browsers write a character beyond U+FFFF as two halves.
        return _ANSI_ESCAPE.sub(_ansi, text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return text


def _ansi(found: re.Match[str]) -> str:
    escape = found[0]
    if len(escape) == 2:
        return _ANSI_LETTERS.get(escape[1], escape)
    if escape[1] != "x":
        return chr(int(escape[2:], 16))
    # To a shell these are UTF-8 bytes, but Firefox writes é as \xe9.
    text = bytes.fromhex(escape.replace("\\x", "")).decode(errors="surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), text)


def _take_here_document(text: str, token: re.Match[str]) -> tuple[str, str]:
    """Returns the here-document, and the text without it."""
    start = text.index("\n", token.end()) + 1
    end = re.compile(rf"^[ \t]*{token['tag']}[ \t]*$", re.MULTILINE).search(text, start)
    if end is None:
        raise WorkbenchError(f"the here-document in the cURL command has no closing {token['tag']} line")
    document = text[start : end.start()]
    if not token["quote"]:
        document = re.sub(r"\\(?:\n|([\\$`]))", r"\1", document)
    return document, text[:start] + text[end.end() :]
