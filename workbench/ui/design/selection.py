"""A selection is any number of blocks and passages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from workbench.core.errors import Refused
from workbench.core.layout import Layout
from workbench.ui.design.passages import PassageRow

if TYPE_CHECKING:
    from workbench.layout.passages import PassageKind

# Each part that is moved, copied or merged has every block read again. This many readings take about half a second.
_MOST_READINGS = 600_000


class Selected(NamedTuple):
    """This is one whole block or, if it has a `kind`, a passage of it. They sort in cache order."""

    block: int
    start: int = 0
    end: int = 0
    kind: "PassageKind | None" = None

    @classmethod
    def of(cls, row: PassageRow) -> "Selected":
        return cls(row.block, row.start, row.end, row.kind)

    def holds(self, other: "Selected") -> bool:
        inside = other.kind is not None and self.start <= other.start and other.end <= self.end
        return self.block == other.block and (self.kind is None or inside)

    def text_in(self, layout: Layout) -> str:
        """Returns a passage's text without the blank lines around it, which a move can change."""
        return (layout.outline.blocks[self.block].text or "")[self.start : self.end].strip()


def check_size(layout: Layout, parts: int) -> None:
    """Refuses an edit that would freeze the window."""
    if parts > (most := max(2, _MOST_READINGS // len(layout.ids))):
        raise Refused(f"In a prompt this long, select at most {most:,} blocks for this at a time")


def outermost(selection: Iterable[Selected]) -> list[Selected]:
    """Returns the selection in cache order, without what stands inside another part of it."""
    kept: list[Selected] = []
    for each in sorted(selection, key=lambda each: (each.block, each.kind is not None, each.start, -each.end)):
        if not kept or not kept[-1].holds(each):
            kept.append(each)
    return kept


def joined(layout: Layout, selection: Iterable[Selected], into_blocks: bool = True) -> list[Selected]:
    """Returns the outermost parts, with neighbouring passages as one. All the passages of a block are that block."""
    parts: list[Selected] = []
    for each in outermost(selection):
        text, last = layout.outline.blocks[each.block].text or "", parts[-1] if parts else None
        if last and last.block == each.block and not text[last.end : each.start].strip():
            # Sentences and list items need no blank line around them, so they do not speak for a longer passage.
            kind = each.kind if last.kind in ("sentence", "item", "field") else last.kind
            each = parts.pop()._replace(end=each.end, kind=kind)
        is_all = into_blocks and each.kind and not text[: each.start].strip() and not text[each.end :].strip()
        parts.append(Selected(each.block) if is_all else each)
    return parts


def followed(
    selection: Iterable[Selected], before: Layout, after: Layout, rows: Mapping[int, Sequence[PassageRow]]
) -> Iterator[Selected]:
    """Finds a selection again after an edit. A passage of an edited block is known by its text, if no other has it."""
    indexes = {block_id: index for index, block_id in enumerate(after.ids)}
    for each in selection:
        index = indexes.get(before.ids[each.block])
        text = before.outline.blocks[each.block].text
        if index is not None and (each.kind is None or after.outline.blocks[index].text == text):
            yield each._replace(block=index)
        elif each.kind:
            wanted, shown = each.text_in(before), (Selected.of(row) for own in rows.values() for row in own)
            if len(same := [other for other in shown if other.text_in(after) == wanted]) == 1:
                yield same[0]
