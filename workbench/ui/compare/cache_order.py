"""This module lines up two requests block against block, in the order in which the cache reads them."""

from collections.abc import Iterator
from itertools import islice

from workbench.cache.outcome import Fate
from workbench.cache.prompt import Origin, Prompt
from workbench.core.block import BlockPlace, Field, FieldKind, Kind, Section
from workbench.core.figures import capitalised, estimate
from workbench.core.tree import Json, get, place, pointer
from workbench.diagnose import Comparison, Diagnosis
from workbench.diagnose.alignment import same_shape
from workbench.diagnose.differences import json_mismatch
from workbench.diagnose.text_diff import TextDiffer, find_hunks
from workbench.files.json_text import dump_json
from workbench.report.quoting import block_name, place_name, shown
from workbench.ui.compare.diff_model import SIDES, A, B, Check, DiffCursor, DiffItem, DiffModel, TextPair

Blocks = tuple[int | None, int | None]
Names = tuple[dict[int, str], dict[int, str]]
"""The user's own names for the blocks of A and of B are looked up by index."""

_NOUNS = {Section.TOOLS: "tool", Section.SYSTEM: "system block", Section.MESSAGES: "block"}
_SHORT_ENOUGH_TO_SHOW = 120


def cache_order_diff(comparison: Comparison, names: Names, check: Check) -> DiffModel:
    builder = _ItemBuilder(comparison, names)
    items: list[DiffItem] = []
    for section in Section:
        items += builder.settings(section)
        for blocks in builder.matched(section):
            check()
            items.append(builder.block(blocks))
            items += builder.rule_after(blocks[B])
    diff = DiffModel(items, builder.marking.cut_short)
    diff.breaks = [builder.cursor_of(found) for found in comparison.breaks]
    blamed = builder.cursor_of(comparison.diagnosis) if comparison.diagnosis else None
    diff.first = blamed or next((item.first_difference() for item in items if item.changed), None)
    return diff


class _ItemBuilder:
    def __init__(self, comparison: Comparison, names: Names) -> None:
        self.comparison, self.names = comparison, names
        self.pair = comparison.pair
        self.prompts = (self.pair.a, self.pair.b)
        self.blocks = (self.pair.a.outline.blocks, self.pair.b.outline.blocks)
        self.marking = TextDiffer()
        self.marker_notes = [_marker_notes(prompt) for prompt in self.prompts]
        self.moved: tuple[dict[int, int], dict[int, int]] = ({}, {})
        self.by_block: tuple[dict[int, DiffItem], dict[int, DiffItem]] = ({}, {})
        self.by_setting: dict[str, DiffItem] = {}

    def settings(self, section: Section) -> Iterator[DiffItem]:
        for found in self.comparison.breaks:
            if found.setting and self.pair.b.settings[found.setting].section is section:
                old, new = (_setting_text(prompt, found.setting) for prompt in self.prompts)
                text_pair = TextPair((old, new), self.marking.marks(old, new), (place_name(found.place),) * 2)
                title = f"The setting {found.setting}"
                self.by_setting[found.setting] = DiffItem((title, title), [text_pair], changed=True)
                yield self.by_setting[found.setting]

    def matched(self, section: Section) -> Iterator[Blocks]:
        """Yields the blocks of a section in the pairs that face each other.

        Partners face each other as far as both sides keep their order. Any other partners are recorded as moved.
        """
        old, new = (prompt.outline.section(section) for prompt in self.prompts)
        targets = [self.pair.alignment.partners.get(x, -1 - x) for x in old]
        hunks = find_hunks(targets, list(new))
        if section is Section.TOOLS:
            # When two tools swap, it is they that moved, and not the one between them.
            in_place = find_hunks(list(enumerate(targets)), list(enumerate(new)))
            hunks = min(in_place, hunks, key=lambda found: sum(len(hunk.a) for hunk in found))
        self._find_moved([old[x] for hunk in hunks for x in hunk.a], [new[y] for hunk in hunks for y in hunk.b])
        x = y = 0
        for hunk in hunks:
            yield from zip(old[x : hunk.a.start], new[y : hunk.b.start], strict=True)
            x, y = hunk.a.stop, hunk.b.stop
            yield from self._facing(old[hunk.a.start : x], new[hunk.b.start : y])
        yield from zip(old[x:], new[y:], strict=True)

    def _find_moved(self, gone: list[int], come: list[int]) -> None:
        arrivals = {self.blocks[B][y].digest: y for y in reversed(come) if y not in self.pair.b.unseen}
        for x in gone:
            y = self.pair.alignment.partners.get(x, arrivals.pop(self.blocks[A][x].digest, None))
            if y is not None:
                self.moved[A][x], self.moved[B][y] = y, x

    def _facing(self, gone: range, come: range) -> Iterator[Blocks]:
        """Pairs the blocks that left A with those that came in B, for as long as one looks like an edit of the other.

        Two blocks that swapped places also face each other. After the first pair that does not fit, each block stands
        alone.
        """
        a_blocks, b_blocks = self.blocks
        alike = 0
        for x, y in zip(gone, come, strict=False):
            old, new = a_blocks[x], b_blocks[y]
            other_tool = old.kind is Kind.TOOL and old.name != new.name
            swapped = x in self.moved[A] and y in self.moved[B] and a_blocks[self.moved[B][y]].digest == new.digest
            if not swapped and (x in self.moved[A] or y in self.moved[B] or other_tool or not same_shape(old, new)):
                break
            alike += 1
            yield x, y
        yield from ((x, None) for x in gone[alike:])
        yield from ((None, y) for y in come[alike:])

    def block(self, blocks: Blocks) -> DiffItem:
        x, y = blocks
        a_blocks, b_blocks = self.blocks
        titles, notes = (self._title(A, x), self._title(B, y)), (self._note(A, x), self._note(B, y))
        item = DiffItem(titles, notes=notes, blocks=blocks)
        item.changed = x is None or y is None or a_blocks[x].digest != b_blocks[y].digest
        origin = None if y is None else self.moved[B].get(y)
        item.moved = (None if x is None else self.moved[A].get(x), None if origin is None else y)
        if item.moved != (None, None):
            item.changed = True
            if origin is not None and y is not None and a_blocks[origin].digest != b_blocks[y].digest:
                item.text_pairs = list(self._text_pairs((origin, y)))
            else:
                item.text_pairs = list(islice((each for each in self._text_pairs(blocks) if each.marks), 1))
        else:
            item.text_pairs = list(self._text_pairs(blocks))
            item.group = self._group(item)
        for side, index in zip(SIDES, blocks, strict=True):
            if index is not None:
                self.by_block[side][index] = item
        return item

    def _group(self, item: DiffItem) -> tuple[str, str] | None:
        x, y = item.blocks
        side, index = (A, x or 0) if y is None else (B, y)
        noun = _NOUNS[self.blocks[side][index].section]
        if item.changed:
            return noun, "only in B" if x is None else "only in A" if y is None else "changed"
        fault, is_last = self.comparison.diagnosis, index == len(self.pair.b.keys) - 1
        if (fault and fault.index == y) or (is_last and self.pair.b.counts.blocks[index] < _SHORT_ENOUGH_TO_SHOW):
            return None
        fate = self.pair.second.fate(index)
        return noun, f"identical, {'not read' if fate in (Fate.WRITTEN, Fate.UNCACHED) else fate}"

    def rule_after(self, index: int | None) -> list[DiffItem]:
        read = self.comparison.predicted.read
        if not read or index is None or index != self.pair.second.read_blocks - 1:
            return []
        where = "Last breakpoint that B reads" if self.pair.entries else "Last block that B reads whole"
        return [DiffItem(("", ""), rule=f"{where}: {estimate(min(read, self.pair.b.ends[index]))} tokens")]

    def cursor_of(self, found: Diagnosis) -> DiffCursor | None:
        item = self.by_setting.get(found.setting or "")
        for change in found.changes[:1] if item is None else ():
            faced = change.b and change.b[0] == change.b_at
            item = self.by_block[B].get(change.b_at) if faced or not change.a else self.by_block[A].get(change.a[0])
        if item is None and found.index is not None:
            return DiffCursor(self.by_block[B][found.index])
        return item.first_difference() if item else None

    def _title(self, side: int, index: int | None) -> str:
        if index is None:
            return ""
        outline = self.prompts[side].outline
        block = outline.blocks[index]
        if block.kind is Kind.TEXT:
            about = block.role.value if block.section is Section.MESSAGES else ""
        else:
            about = block.name if block.kind in (Kind.TOOL_CALL, Kind.OTHER) else block.kind.value.replace("_", " ")
            about = "" if block.kind is Kind.TOOL else about
        about = self.names[side].get(index) or about
        return " · ".join(filter(None, [_short_name(outline.place(index)), shown(about, 60)]))

    def _note(self, side: int, index: int | None) -> str:
        if index is None:
            return ""
        if index in self.moved[side]:
            other = block_name(self.prompts[1 - side].outline.place(self.moved[side][index]), with_quotes=False)
            return f"{'to' if side == A else 'from'} {other}"
        return (
            "the cache does not see it"
            if index in self.prompts[side].unseen
            else self.marker_notes[side].get(index, "")
        )

    def _text_pairs(self, blocks: Blocks) -> Iterator[TextPair]:
        """Yields a pair for each value, leaving out equal labels that the title already gives."""
        old, new = (
            {} if index is None else {field.name: field for field in prompt.outline.blocks[index].fields}
            for prompt, index in zip(self.prompts, blocks, strict=True)
        )
        for name in {**new, **old}:
            fields = (old.get(name), new.get(name))
            if (name in ("role", "type") and None in blocks) or _is_same_label(*fields):
                continue
            yield from self._inner_string(blocks, *fields)
            yield self._text_pair(blocks, fields, "" if name == "text" else name.removesuffix(".0.text"))

    def _inner_string(self, blocks: Blocks, old: Field | None, new: Field | None) -> Iterator[TextPair]:
        """Yields a changed string inside a schema on its own, because byte offsets count from its start."""
        found = json_mismatch(old.value, new.value) if old and new and new.form is FieldKind.JSON else None
        if old and new and found and isinstance(found.a, str) and isinstance(found.b, str):
            inner = (
                Field(old.name, old.path + found.a_path, found.a, FieldKind.TEXT),
                Field(new.name, new.path + found.b_path, found.b, FieldKind.TEXT),
            )
            yield self._text_pair(blocks, inner, place((new.name, *found.b_path)))

    def _text_pair(self, blocks: Blocks, fields: tuple[Field | None, Field | None], caption: str) -> TextPair:
        old, new = (_text(field.value) if field else None for field in fields)
        a_place, b_place = (
            pointer(prompt.outline.group_path(index) + field.path) if field and index is not None else ""
            for prompt, index, field in zip(self.prompts, blocks, fields, strict=True)
        )
        return TextPair((old, new), self.marking.marks(old or "", new or ""), (a_place, b_place), shown(caption, 80))


def _short_name(block: BlockPlace) -> str:
    """A pane is narrow, so its titles do without the article."""
    if block.section is Section.SYSTEM and block.number:
        return f"System prompt, part {block.number:,}"
    return capitalised(block_name(block).removeprefix("the "))


def _is_same_label(old: Field | None, new: Field | None) -> bool:
    if old is None or new is None or not (new.form is FieldKind.LABEL or new.name in ("name", "function.name")):
        return False
    return not json_mismatch(old.value, new.value)


def _text(value: Json) -> str:
    return value if isinstance(value, str) else dump_json(value, 2)


def _setting_text(prompt: Prompt, name: str) -> str:
    setting = prompt.settings[name]
    value = get(prompt.request.body, setting.path) if setting.path and not setting.derived else setting.value
    return "(not set)" if value is None else _text(value)


def _marker_notes(prompt: Prompt) -> dict[int, str]:
    return {
        point.index: f"◆ {point.lifetime.label}" if point.origin is Origin.EXPLICIT else f"◇ {point.origin}"
        for point in prompt.breakpoints
    }
