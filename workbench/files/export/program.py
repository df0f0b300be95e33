"""Prepares a layout for code in any language: a body with parameters in it, their values, and a destination."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, count
from typing import NamedTuple

from workbench.cache.estimator import Estimator
from workbench.cache.refusals import known_refusals, leaves_prompt_alone, without_field
from workbench.core.block import Kind, Section
from workbench.core.layout import Layout
from workbench.core.request import Dialect, Request
from workbench.core.tree import Json, JsonObject, JsonPath, get, place, put
from workbench.dialects.fields import snake_case
from workbench.dialects.registry import api_of
from workbench.dialects.render import sample_values
from workbench.dialects.secrets import PLACEHOLDER, placeholders_in, without_credentials
from workbench.files.export.blanks import Conditional, with_conditions
from workbench.files.export.destination import Destination, EnvironmentVariable, destination_of
from workbench.files.json_text import LINE, dump_json

_SHORT_LINE = 80
# The opened file gives the rest of a variable's name. The prefix keeps it from naming one of the user's other keys.
_SECRET_PREFIX = "WORKBENCH_SECRET"


class Parameter(NamedTuple):
    variable: str


StringPiece = str | Parameter | EnvironmentVariable


@dataclass(frozen=True)
class InterpolatedString:
    """This stands in the body for a string that has variables, or secrets that come from the environment."""

    pieces: tuple[StringPiece, ...]


@dataclass(frozen=True)
class Spread:
    """This stands in a list for all the elements of a parameter."""

    name: str


@dataclass(frozen=True)
class ExportedProgram:
    dialect: Dialect
    body: JsonObject
    values: Mapping[str, str]
    """Each variable that is used has the sample's value here."""
    destination: Destination
    secrets: tuple[str, ...]
    """The body reads these environment variables."""
    notes: tuple[str, ...] = ()
    """The code opens with these as comments."""
    question: JsonPath | None = None
    """The last turn's text is here, unless it has variables of its own."""
    history: tuple[JsonPath, range] | None = None
    """These elements of this list are the earlier turns."""


@dataclass(frozen=True)
class Syntax:
    """A syntax says how a language writes the parts of a literal."""

    indent: str
    text: Callable[[list[StringPiece], str], str]
    """This takes a string's lines and parameters, and the margin of the line that it starts on."""
    scalar: Callable[[Json], str] = dump_json
    key: Callable[[str], str] = dump_json
    last_comma: str = ","
    spread: str = "..."
    conditional: Callable[[Conditional, str, str], str] = lambda _condition, item, _brackets: item
    """This takes a condition, the element or member as it is written, and the brackets of what holds it."""


def program_of(estimator: Estimator, layout: Layout, sample: str | None) -> ExportedProgram:
    api, destination = api_of(layout.request.dialect), destination_of(estimator, layout.request)
    request, notes = _without_refused(estimator, layout)
    body, secrets = _reading_secrets(without_credentials(api.code_request(request, destination.auth).body))
    used = set()
    for index, block in enumerate(layout.outline.blocks):
        pieces: list[StringPiece] = []
        position, text = 0, block.text or ""
        for span in layout.note(index).spans:
            pieces += [text[position : span.start], Parameter(span.variable)]
            position = span.end
            used.add(span.variable)
        if pieces:
            body = put(body, layout.outline.text_path(index), InterpolatedString((*pieces, text[position:])))
    values = {name: value for name, value in sample_values(layout, sample).items() if name in used}
    body = api.code_body(body, layout.request, destination.auth)
    turns = _turns(layout, body)
    return ExportedProgram(
        layout.request.dialect, with_conditions(body, layout), values, destination, secrets, notes, *turns
    )


def _without_refused(estimator: Estimator, layout: Layout) -> tuple[Request, tuple[str, ...]]:
    """Takes out the refused fields that the cache does not see, and returns a sentence on each refusal."""
    request, rules, notes = layout.request, estimator.rules_for(layout.request), []
    for refusal in known_refusals(layout.outline, rules):
        outcome = "so this request is likely to fail"
        if leaves_prompt_alone(refusal, rules):
            request, other = without_field(request, refusal)
            outcome = f"so it is sent as {place(other)}" if other else "so it is left out"
        notes.append(f"The model refuses {dump_json(place(refusal.path))} as it stands, {outcome}.")
    return request, tuple(notes)


def _turns(layout: Layout, body: JsonObject) -> tuple[JsonPath | None, tuple[JsonPath, range] | None]:
    """The history starts behind the last message that has a variable, and behind an opening one with a breakpoint."""
    outline, question = layout.outline, None
    final, heads = outline.final_turn, len(outline.head_paths)
    if not final:
        return None, None
    if outline.blocks[final[-1]].kind is Kind.TEXT and isinstance(get(body, outline.text_path(final[-1])), str):
        question = outline.text_path(final[-1])
    messages = get(body, outline.messages_path)
    if outline.messages_path in outline.head_paths or not isinstance(messages, list):
        return question, None
    stop = outline.group_index(final[0]) - heads
    first = outline.group_index(outline.section(Section.MESSAGES).start) - heads
    start = first + (first < stop and any(block.markers for block in outline.groups[first + heads].blocks))
    start = max([start, *(at + 1 for at in range(start, stop) if contains(messages[at], InterpolatedString))])
    return question, (outline.messages_path, range(start, stop))


def values_within(value: object) -> Iterator[object]:
    """Yields a value of a program's body and all that it holds at any depth, keys included."""
    yield value
    match value:
        case Conditional():
            children: Iterable[object] = [value.value]
        case InterpolatedString():
            children = value.pieces
        case dict():
            children = [*value, *value.values()]
        case _:
            children = value if isinstance(value, list) else ()
    for child in children:
        yield from values_within(child)


def contains(value: object, kind: type) -> bool:
    return any(isinstance(each, kind) for each in values_within(value))


def with_turns(program: ExportedProgram, names: dict[str, str]) -> tuple[JsonObject, dict[str, Json]]:
    """Returns the body with its question and its history as parameters, and their defaults. `names` gains them."""
    body, defaults = program.body, {}

    def parameter(stem: str, default: Json) -> str:
        name = _unused(stem, lambda each: each in names or each in names.values())
        names[name], defaults[name] = name, default
        return name

    if path := program.question:
        body = put(body, path, InterpolatedString((Parameter(parameter("question", get(body, path))),)))
    if program.history:
        path, turns = program.history
        messages = list(get(body, path))
        messages[turns.start : turns.stop] = [Spread(parameter("history", messages[turns.start : turns.stop]))]
        body = put(body, path, messages)
    return body, defaults


def _reading_secrets(body: JsonObject) -> tuple[JsonObject, tuple[str, ...]]:
    """Returns the body with an environment variable in place of each placeholder, and the variables' names."""
    names: list[str] = []
    for path in list(placeholders_in(body)):
        stem, (first, *rest) = _secret_name(body, path), PLACEHOLDER.split(get(body, path))
        pieces: list[StringPiece] = [first]
        for text in rest:
            names.append(_unused(stem, lambda name: name in names))
            pieces += [EnvironmentVariable(names[-1]), text]
        body = put(body, path, InterpolatedString(tuple(pieces)))
    return body, tuple(names)


def _secret_name(body: JsonObject, path: JsonPath) -> str:
    """Names a secret after its field and the nearest thing around it that has a name, such as its server."""
    labels = (get(body, (*path[:end], key)) for end in reversed(range(len(path))) for key in ("server_label", "name"))
    owner = next((label for label in labels if isinstance(label, str)), "")
    field = next(step for step in reversed(path) if isinstance(step, str))
    return "_".join(re.findall(r"[A-Z0-9]+", f"{_SECRET_PREFIX} {owner} {snake_case(field)}".upper()))


def _unused(stem: str, taken: Callable[[str], bool]) -> str:
    return next(name for name in chain([stem], (f"{stem}_{serial}" for serial in count(2))) if not taken(name))


def literal(value: Json, syntax: Syntax, margin: str = "") -> str:
    if isinstance(value, str | InterpolatedString):
        return syntax.text(list(_lines(value)), margin)
    if isinstance(value, Spread):
        return syntax.spread + value.name
    if not isinstance(value, dict | list):
        return syntax.scalar(value)
    inner, items = margin + syntax.indent, []
    brackets = "{}" if isinstance(value, dict) else "[]"
    opening, closing = brackets[0], brackets[1]
    children = (
        [(f"{syntax.key(key)}: ", each) for key, each in value.items()]
        if isinstance(value, dict)
        else [("", each) for each in value]
    )
    for key, child in children:
        if isinstance(child, Conditional):
            items.append(syntax.conditional(child, key + literal(child.value, syntax, inner), brackets))
        else:
            items.append(key + literal(child, syntax, inner))
    is_short = sum(len(item) + 2 for item in items) <= _SHORT_LINE and not any("\n" in item for item in items)
    if is_short and not any(isinstance(child, Conditional) for _, child in children):
        return opening + ", ".join(items) + closing
    return f"{opening}\n{inner}" + f",\n{inner}".join(items) + f"{syntax.last_comma}\n{margin}{closing}"


def expression(piece: StringPiece, names: Mapping[str, str], environment: str) -> str:
    """`environment` is the language's way to read the variable `{}`. A JSON string is a string in each language."""
    if isinstance(piece, EnvironmentVariable):
        return environment.format(piece.name)
    return names[piece.variable] if isinstance(piece, Parameter) else dump_json(piece)


def is_one_line(pieces: list[StringPiece]) -> bool:
    return not any(isinstance(piece, str) and piece.endswith("\n") for piece in pieces[:-1])


def json_with_parameters(
    body: JsonObject, parameter: Callable[[Parameter | EnvironmentVariable], str], struck: Callable[[Conditional], str]
) -> str:
    """Returns JSON text for a here-document or a template literal, in both of which a backslash guards ` and $.

    Each line of a conditional starts with the code from `struck`, which gives `#` where the line is to be left out.
    """

    def conditional(condition: Conditional, item: str, _brackets: str) -> str:
        return "\n".join(struck(condition) + line for line in item.split("\n"))

    def guarded(value: Json) -> str:
        return re.sub(r"[\\`$]", r"\\\g<0>", dump_json(value))

    def text(pieces: list[StringPiece], _margin: str) -> str:
        inside = "".join(guarded(each)[1:-1] if isinstance(each, str) else parameter(each) for each in pieces)
        return f'"{inside}"'

    return literal(body, Syntax("  ", text, key=guarded, last_comma="", conditional=conditional))


def identifiers(variables: Iterable[str], reserved: Callable[[str], bool]) -> dict[str, str]:
    """Gives each variable a name that is valid in every language and differs from the others."""
    names: dict[str, str] = {}
    for variable in variables:
        stem = re.sub(r"\W+", "_", variable, flags=re.ASCII).strip("_")
        stem = stem if stem[:1].isalpha() else f"value_{stem}".rstrip("_")
        names[variable] = _unused(stem, lambda name: name in names.values() or reserved(name))
    return names


def _lines(value: str | InterpolatedString) -> Iterator[StringPiece]:
    for piece in value.pieces if isinstance(value, InterpolatedString) else (value,):
        yield from LINE.findall(piece) if isinstance(piece, str) else [piece]
