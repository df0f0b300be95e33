"""Reads the body, URL and caching headers of a cURL command. Everything else, credentials included, is dropped here."""

import re
from collections.abc import Iterator, Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.patterns import compiled
from workbench.core.text import utf8
from workbench.dialects.registry import caching_headers
from workbench.files.importing.results import ExtractedBody
from workbench.files.importing.shell_words import ShellCommand, split_commands
from workbench.files.json_text import parse_json
from workbench.files.requests import public_url

# Docs put a shell's prompt, a shebang, comments and variables ahead of the command.
_OPENING = compiled(
    r"""(?>\s*+(?:\#|(?:\$\ )?(?:export\ |set\ |\w++=))[^\n]*+\n)*+
    \s*+(?:(?:PS\ |(?:\S++\ )?[^\s@]++@)[^\n$%>]{0,120}+)?(?:[$%>]\ )?
    (?>\w++=\S*+\ |time\ |sudo\ )*+curl(?:\.exe)?\s++(?:[-'"$\\^`]|\S*?[/:])""",
    re.VERBOSE,
)
_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_HEADER = ("-H", "--header")
_OTHERS_WITH_VALUE = (
    *("-X", "-u", "-o", "-A", "-b", "-e", "-x", "-m", "-w", "-D", "--request", "--user", "--output", "--user-agent"),
    *("--cookie", "--referer", "--proxy", "--oauth2-bearer", "--aws-sigv4", "--cacert", "--cert", "--key"),
)
_WITH_VALUE = frozenset({*_DATA, *_HEADER, *_OTHERS_WITH_VALUE, "--url"})
_PROGRAM = ("curl", "curl.exe")


def is_curl(text: str) -> bool:
    return _OPENING.match(text) is not None


def read_curl(text: str) -> ExtractedBody:
    commands = [command for command in split_commands(text) if any(word in _PROGRAM for word in command.words)]
    if len(commands) != 1:
        raise WorkbenchError(f"this holds {len(commands)} cURL commands, and a request is one")
    options = list(_options(commands[0].words))
    body = _body([value for option, value in options if option in _DATA], commands[0])
    try:
        value = parse_json(body)
    except WorkbenchError as error:
        raise WorkbenchError(f"in the cURL command's body, {error}") from None
    headers = _headers([line for option, line in options if option in _HEADER])
    return ExtractedBody(value, utf8(body), _url(options), headers)


def _headers(lines: Sequence[str]) -> dict[str, str]:
    """Joins the values of a header that is given twice into one list."""
    values: dict[str, list[str]] = {}
    for line in lines:
        name, _, value = line.partition(":")
        values.setdefault(name.strip().lower(), []).append(value.strip())
    return caching_headers((name, ",".join(each)) for name, each in values.items())


def _options(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields each option that takes a value, with that value. Bare words come with an empty option."""
    rest = iter(words[next(position for position, word in enumerate(words) if word in _PROGRAM) + 1 :])
    for word in rest:
        # Short options can be run together, and the last can touch its value: -sSd'{...}'.
        if short := re.fullmatch(r"-[sSLNikvfg]*([A-Za-z])(.*)", word, re.DOTALL):
            option, attached = "-" + short[1], short[2]
        else:
            option, _, attached = word.partition("=")
        if option in _WITH_VALUE:
            yield option, attached or next(rest, "")
        elif not word.startswith("-"):
            yield "", word


def _body(data: Sequence[str], command: ShellCommand) -> str:
    if len(data) != 1:
        raise WorkbenchError(f"the cURL command should have one body (-d or --json), but has {len(data) or 'none'}")
    if data[0] == "@-" and command.here_document is not None:
        return command.here_document
    if data[0].startswith("@"):
        raise WorkbenchError(f"the cURL command takes its body from {data[0][1:80]}: open that instead")
    if data[0].startswith("$"):
        raise WorkbenchError("the shell makes this cURL command's body, and nothing here is run: paste the body itself")
    return data[0]


def _url(options: Sequence[tuple[str, str]]) -> str | None:
    words = [value for option, value in options if option in ("", "--url") and "/" in value]
    url = next((word for word in words if "://" in word), words[0] if words else None)
    # Scripts write ${BASE_URL:-https://host}, and the default names the provider.
    return url and public_url(re.sub(r"^\$\{\w+:-(.*)\}", r"\1", url))
