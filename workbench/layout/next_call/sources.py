"""Finds everything in a layout that changes between calls, and how often it does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from workbench.core.block import Block, FieldKind, Kind, Section
from workbench.core.layout import Layout, Rate
from workbench.core.patterns import compiled
from workbench.core.rules import Rules
from workbench.core.tree import Json, JsonPath, get
from workbench.diagnose.volatile import VolatileKind, VolatileValue, find_volatile, kind_of_value
from workbench.diagnose.volatile.search import SERIES
from workbench.layout.next_call.examples import is_in_example
from workbench.layout.next_call.turns import assumed_question, last_turn

QUESTION_KEY = "question"
CACHE_KEY_PATH = ("prompt_cache_key",)
_BLOCKS_KEPT = 50_000
_KEY_VALUE = compiled(
    r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\d{4}-\d\d-\d\d[T _]\d\d:\d\d[\d:.]*Z?"
    r"|(?<![^\W_])1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![^\W_])|(?<![^\W_])req(?:uest)?[_:-][0-9A-Za-z-]*\d[0-9A-Za-z-]*"
)


class ChangeBasis(Enum):
    """How we know that it changes."""

    VARIABLE = auto()
    MARKED = auto()
    DETECTED = auto()
    QUESTION = auto()
    CACHE_KEY = auto()
    TOOL_ORDER = auto()


@dataclass(frozen=True, slots=True)
class ChangeSource:
    """One place in a layout that changes between calls."""

    basis: ChangeBasis
    index: int
    """The index of its block. It is 0 for the cache key, which stands ahead of them all."""
    rate: Rate
    name: str
    """A variable's name, or words such as `the clock`."""
    span: tuple[int, int] | None = None
    """Its place in the stored string, or None for a whole block."""
    path: JsonPath | None = None
    """The path of that string in the body, when it is not the block's own text."""
    kind: VolatileKind | None = None
    key: str = ""
    """The key of the assumption that it rests on."""

    @property
    def is_guess(self) -> bool:
        return self.basis in (ChangeBasis.DETECTED, ChangeBasis.CACHE_KEY)


class _Sighting(NamedTuple):
    field: int | None
    """None for the block's own text."""
    path: JsonPath
    value: VolatileValue


_sightings: dict[int, tuple[_Sighting, ...]] = {}


def find_sources(layout: Layout, rules: Rules, grows: bool) -> list[ChangeSource]:
    """Returns the sources in cache order, including those that were dismissed."""
    found = _own_turn(layout, grows) if layout.is_learned else _guessed(layout, rules, grows)
    sources = [*_declared(layout), *found]
    return sorted(
        sources, key=lambda each: (each.index, each.basis is not ChangeBasis.CACHE_KEY, each.span or (-1, -1))
    )


def _own_turn(layout: Layout, grows: bool) -> Iterator[ChangeSource]:
    """Yields the blocks of a learned layout's last turn that were each call's own words."""
    own = frozenset() if grows else layout.own_turns
    for index in last_turn(layout.outline):
        if layout.ids[index] in own:
            yield ChangeSource(ChangeBasis.QUESTION, index, Rate.CALL, "the question")


def _guessed(layout: Layout, rules: Rules, grows: bool) -> Iterator[ChangeSource]:
    question = range(0) if grows else assumed_question(layout)
    if "cache_key" in rules.settings:
        yield from _cache_key(layout, grows)
    asked = question if QUESTION_KEY not in layout.dismissed else range(0)
    yield from _without_records(layout, list(_detected(layout, grows, asked)))
    for index in question:
        yield ChangeSource(ChangeBasis.QUESTION, index, Rate.CALL, "the question", key=QUESTION_KEY)


def _declared(layout: Layout) -> Iterator[ChangeSource]:
    if layout.tool_order is not Rate.NEVER and len(tools := layout.outline.section(Section.TOOLS)) > 1:
        yield ChangeSource(ChangeBasis.TOOL_ORDER, tools.start, layout.tool_order, "the order of the tools")
    noted = [(index, layout.notes[each]) for index, each in enumerate(layout.ids) if each in layout.notes]
    for index, note in noted:
        if note.changes not in (None, Rate.NEVER):
            name = f"“{note.name}”" if note.name else "the block marked as changing"
            yield ChangeSource(ChangeBasis.MARKED, index, note.changes or Rate.CALL, name)
        for span in note.spans:
            variable = layout.variable(span.variable)
            if variable and variable.rate is not Rate.NEVER:
                yield ChangeSource(ChangeBasis.VARIABLE, index, variable.rate, variable.name, (span.start, span.end))


def _cache_key(layout: Layout, grows: bool) -> Iterator[ChangeSource]:
    value = get(layout.request.body, CACHE_KEY_PATH)
    found = _KEY_VALUE.search(value) if isinstance(value, str) else None
    if not found:
        return
    kind = kind_of_value(found[0]) or VolatileKind.REQUEST_ID
    # One UUID for each conversation, user or prompt is how the key is meant to be used.
    if kind is VolatileKind.UUID and "req" not in value and (grows or re.search("user|tenant|org|cust|acc", value)):
        return
    yield ChangeSource(
        ChangeBasis.CACHE_KEY, 0, Rate.CALL, "the cache key", found.span(), CACHE_KEY_PATH, kind, "cache-key"
    )


def _without_records(layout: Layout, found: Sequence[ChangeSource]) -> list[ChangeSource]:
    """Many blocks with different values under one label are documents or records, each with its own date or id."""
    values = defaultdict(set)
    for source in found:
        values[source.key].add(source_text(layout, source))
    return [source for source in found if len(values[source.key]) < SERIES]


def _detected(layout: Layout, grows: bool, asked: range) -> Iterator[ChangeSource]:
    """History is a record, so nothing in it is guessed to change."""
    outline = layout.outline
    messages, turn = outline.section(Section.MESSAGES), last_turn(outline)
    for index in (*range(messages.start), *(() if grows else turn)):
        if index not in asked and _sightings.get(outline.blocks[index].memo_key) != ():
            yield from _in_block(layout, index, grows)


def _in_block(layout: Layout, index: int, grows: bool) -> Iterator[ChangeSource]:
    outline, note = layout.outline, layout.note(index)
    block = outline.blocks[index]
    if note.changes is Rate.NEVER:
        return
    for field, inner, value in _sight(block):
        if field is None and any(span.start < value.end and value.start < span.end for span in note.spans):
            continue
        path = None if field is None else outline.group_path(index) + block.fields[field].path + inner
        # Outside a conversation that goes on, the next call is someone else's.
        rate = value.rate if grows or value.rate is Rate.DAY else Rate.CALL
        key = f"volatile:{value.kind}:{value.label}"
        yield ChangeSource(
            ChangeBasis.DETECTED, index, rate, f"the {value.kind}", (value.start, value.end), path, value.kind, key
        )


def source_text(layout: Layout, source: ChangeSource) -> str:
    """Returns the stored text that a source covers."""
    text = get(layout.request.body, source.path) if source.path else layout.outline.blocks[source.index].text
    return str(text or "")[slice(*source.span or (None,))]


def _sight(block: Block) -> Sequence[_Sighting]:
    if (found := _sightings.get(block.memo_key)) is None:
        if len(_sightings) > _BLOCKS_KEPT:
            _sightings.clear()
        prose = (block.text or "") if block.kind in (Kind.TEXT, Kind.TOOL) else ""
        own = [_Sighting(None, (), value) for value in find_volatile(prose) if not is_in_example(prose, value.start)]
        nested = [
            _Sighting(position, path, value)
            for position, field in enumerate(block.fields)
            if block.kind is Kind.TOOL and field.form is FieldKind.JSON
            for path, text in _descriptions(field.value, ())
            # Parameters are often described by a bare example.
            for value in find_volatile(text)
            if re.search("current|today|now", value.label)
        ]
        found = _sightings[block.memo_key] = (*own, *nested)
    return found


def _descriptions(schema: Json, path: JsonPath) -> Iterator[tuple[JsonPath, str]]:
    if isinstance(schema, dict):
        for key, child in schema.items():
            if key == "description" and isinstance(child, str):
                yield (*path, key), child
            else:
                yield from _descriptions(child, (*path, key))
