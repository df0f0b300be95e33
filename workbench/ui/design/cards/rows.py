"""This module works out the rows of the card list and where each of them stands."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeAlias

from workbench.cache.prompt import Origin
from workbench.core.block import Outline, Section
from workbench.core.layout import Layout, Rate
from workbench.dialects.splice import Slot
from workbench.layout.inspection import BreakpointReport, BreakpointStatus, Inspection
from workbench.report.inspection import boundaries_to_draw, boundary_label, breakpoint_facts
from workbench.ui.design.cards.moves import Cut, Drop, has_marker
from workbench.ui.design.passages import PassageRow
from workbench.ui.design.selection import Selected

PITCH = 54
SPACE = 3
"""A card leaves this much of its row free, above and below."""
_TITLE_ONLY = 42
_GAP_REACH = 6
_BOTTOM_MARGIN = 10
# A run of at least this many blocks is folded into one card.
_SHORTEST_FOLD = {Section.TOOLS: 3, Section.MESSAGES: 6}


class CardRow(NamedTuple):
    block: int
    is_open: bool = False
    """An open card is only the title above its passages."""


class FootRow(NamedTuple):
    """This closes the frame around the passages of an open card."""

    block: int


class FoldRow(NamedTuple):
    """One card stands for a run of tools or of turns."""

    section: Section
    blocks: range

    @property
    def block(self) -> int:
        return self.blocks.start


class HeadingRow(NamedTuple):
    gap: int
    """A gap has the index of the block that follows it."""
    section: Section
    empty: bool
    can_fold: bool = False


class MarkerRow(NamedTuple):
    gap: int
    caption: str
    words: str
    explicit: bool = True
    movable: bool = True
    works: bool = True
    """This is false when the provider ignores the breakpoint."""


class BoundaryRow(NamedTuple):
    gap: int
    words: str
    main: bool = True
    """This is the cache boundary, and not that of a new day, user or conversation."""
    offset: int = 0
    """If this is not 0, the line stands inside the open block, ahead of the passage that starts here."""
    costs: bool = False
    """A finding blames what changes here. Every prompt has a boundary, so any other is no cause for alarm."""


Card: TypeAlias = CardRow | PassageRow | FoldRow
Line: TypeAlias = HeadingRow | MarkerRow | BoundaryRow
Row: TypeAlias = Card | Line | FootRow
_HEIGHTS = {MarkerRow: 26, HeadingRow: 26, BoundaryRow: 22, FootRow: 11, FoldRow: _TITLE_ONLY + 2 * SPACE}
_ORDER = {MarkerRow: 0, HeadingRow: 1, BoundaryRow: 2}


class PlacedRow(NamedTuple):
    row: Row
    top: int
    height: int

    @property
    def middle(self) -> int:
        return self.top + self.height // 2

    @property
    def bottom(self) -> int:
        return self.top + self.height


class CardGeometry:
    def __init__(
        self,
        outline: Outline,
        lines: Sequence[MarkerRow | BoundaryRow] = (),
        passages: Mapping[int, Sequence[PassageRow]] | None = None,
        folds: Sequence[FoldRow] = (),
        unfolded: Collection[Section] = (),
    ) -> None:
        """`passages` has those of each open block. A fold in a section that is `unfolded` shows its blocks."""
        self.outline = outline
        self.count = len(outline.blocks)
        self.passages = passages or {}
        can_fold = {fold.section for fold in folds if fold.section in unfolded}
        spans = {section: outline.section(section) for section in Section}
        headings = [HeadingRow(span.start, each, not span, each in can_fold) for each, span in spans.items()]
        self.between: list[Line] = sorted([*headings, *lines], key=lambda row: (row.gap, _ORDER[type(row)]))
        self.folds = [fold for fold in folds if fold.section not in unfolded]
        self._rows: list[Row] = []
        self._places: list[int] = []
        """The rows in gap `n` have the place `2n`, and those of the block after it have `2n + 1`."""
        self._fill()
        self._tops = list(accumulate(map(_height, self._rows), initial=0))
        self.height = self._tops[-1] + _BOTTOM_MARGIN

    def _fill(self) -> None:
        lines: dict[int, list[Line]] = {}
        for line in self.between:
            lines.setdefault(line.gap, []).append(line)
        folds, gap = {fold.block: fold for fold in self.folds}, 0
        while gap <= self.count:
            inside = [line for line in lines.get(gap, ()) if isinstance(line, BoundaryRow) and line.offset]
            self._add(2 * gap, [line for line in lines.get(gap, ()) if line not in inside])
            if gap in self.passages:
                rows: list[PassageRow | BoundaryRow] = [*inside, *self.passages[gap]]
                rows.sort(key=lambda row: row.offset if isinstance(row, BoundaryRow) else row.start)
                self._add(2 * gap + 1, [CardRow(gap, is_open=True), *rows, FootRow(gap)])
            elif gap < self.count:
                self._add(2 * gap + 1, [folds.get(gap) or CardRow(gap)])
            gap = folds[gap].blocks.stop if gap in folds else gap + 1

    def _add(self, place: int, rows: Sequence[Row]) -> None:
        self._rows += rows
        self._places += [place] * len(rows)

    def _placed(self, position: int) -> PlacedRow:
        top = self._tops[position]
        return PlacedRow(self._rows[position], top, self._tops[position + 1] - top)

    def _rows_of(self, place: int) -> list[PlacedRow]:
        return list(map(self._placed, range(bisect_left(self._places, place), bisect_right(self._places, place))))

    def fold_of(self, index: int) -> FoldRow | None:
        return next((fold for fold in self.folds if index in fold.blocks), None)

    def card(self, index: int, passage: PassageRow | None = None) -> PlacedRow:
        """Returns the card of a passage, or else the one that stands for the block."""
        fold = self.fold_of(index)
        first, *inside = self._rows_of(2 * (fold.block if fold else index) + 1)
        return next((placed for placed in inside if placed.row == passage), first)

    def top_of(self, row: Row) -> int | None:
        return self._tops[self._rows.index(row)] if row in self._rows else None

    def card_top(self, index: int) -> int:
        return self.card(index).top

    def cards(self) -> list[Card]:
        return [row for row in self._rows if isinstance(row, Card)]

    def gap_top(self, gap: int) -> int:
        """Returns the height just below the card that comes before the gap."""
        return self._tops[bisect_left(self._places, 2 * gap)]

    def rows_in(self, top: int, bottom: int) -> Iterator[PlacedRow]:
        first, stop = max(0, bisect_right(self._tops, top) - 1), bisect_left(self._tops, bottom)
        return map(self._placed, range(first, min(stop, len(self._rows))))

    def row_at(self, y: int) -> PlacedRow | None:
        return next(self.rows_in(y, y + 1), None)

    def marker_after(self, index: int) -> PlacedRow | None:
        return next((placed for placed in self._rows_of(2 * index + 2) if isinstance(placed.row, MarkerRow)), None)

    def free_gap_at(self, y: int) -> int | Cut | None:
        """Returns the block after which a click at `y` would add a breakpoint, or the cut between two passages."""
        target = self.marker_target_at(y)
        if isinstance(target, Cut):
            placed = self.row_at(y)
            on_boundary = placed is not None and isinstance(placed.row, BoundaryRow)
            return target if on_boundary or abs(y - self.line_of(target)) <= _GAP_REACH else None
        if self.block_above(y) is None or abs(y - self.line_of(target)) > _GAP_REACH or self.marker_after(target):
            return None
        return target

    def marker_target_at(self, y: int) -> int | Cut:
        cut = self.cut_at(y)
        if cut is None:
            return self.block_above(y) or 0
        if cut.is_inside(self.outline):
            return cut
        return cut.block if cut.offset else max(0, cut.block - 1)

    def block_above(self, y: int) -> int | None:
        """Returns the last block whose middle is above `y`."""
        place = self._places[min(max(0, bisect_right(self._tops, y) - 1), len(self._places) - 1)]
        gap = place // 2
        if place % 2:
            fold = self.fold_of(gap)
            after = fold.blocks.stop if fold else gap + 1
            gap = after if 2 * y >= self.card_top(gap) + self.gap_top(after) else gap
        return gap - 1 if gap else None

    def cut_at(self, y: int) -> Cut | None:
        """Returns the nearest place among the passages of an open block, if `y` is within their frame."""
        match placed := self.row_at(y):
            case PlacedRow(row=PassageRow() as row):
                return Cut(row.block, row.end if row.is_leaf and y >= placed.middle else row.start)
            case PlacedRow(row=BoundaryRow(gap=block, offset=offset)) if offset:
                return Cut(block, offset)
            case PlacedRow(row=CardRow(block=block, is_open=True)) if y >= placed.middle:
                return Cut(block, 0)
            case PlacedRow(row=FootRow(block=block)):
                return Cut(block, len(self.outline.blocks[block].text or ""))
        return None

    def drop_at(self, y: int) -> Drop:
        above = self.block_above(y)
        gap = 0 if above is None else above + 1
        section = Section.TOOLS if above is None else self.outline.blocks[above].section
        for placed in self._rows_of(2 * gap):
            if isinstance(placed.row, MarkerRow) and placed.row.movable and y < placed.middle:
                return Drop(Slot(section, gap), above_marker=True)
            if isinstance(placed.row, HeadingRow) and y >= placed.middle:
                section = placed.row.section
        return Drop(Slot(section, gap))

    def line_of(self, target: Drop | Cut | int) -> int:
        """Returns the height at which something would land. A number stands for the place just after that block."""
        if isinstance(target, int):
            return self.gap_top(target + 1)
        if isinstance(target, Cut):
            *inside, foot = self._rows_of(2 * target.block + 1)
            after = (each for each in inside if isinstance(each.row, PassageRow) and each.row.start >= target.offset)
            return next(after, foot).top
        y = self.gap_top(target.slot.index)
        for placed in () if target.above_marker else self._rows_of(2 * target.slot.index):
            row = placed.row
            if isinstance(row, MarkerRow) or (isinstance(row, HeadingRow) and row.section <= target.slot.section):
                y = placed.bottom
        return y


def selection_of(row: Card) -> list[Selected]:
    if isinstance(row, PassageRow):
        return [Selected.of(row)]
    return [Selected(index) for index in (row.blocks if isinstance(row, FoldRow) else [row.block])]


def _height(row: Row) -> int:
    if isinstance(row, CardRow | PassageRow):
        return _TITLE_ONLY - SPACE if row.is_open else PITCH
    return _HEIGHTS[type(row)]


def geometry_of(
    layout: Layout,
    inspection: Inspection | None,
    passages: Mapping[int, Sequence[PassageRow]],
    unfolded: Collection[Section],
    blamed: Collection[str] = (),
) -> CardGeometry:
    """`blamed` has the names of the things whose change a finding is about."""
    lines: list[MarkerRow | BoundaryRow] = []
    if inspection and layout.ids:
        lines += [_marker(inspection, report) for report in inspection.breakpoints]
        boundaries: dict[tuple[int, int], BoundaryRow] = {}
        # Where several boundaries fall in one place, the one that changes most often comes last and stands for them.
        for each in boundaries_to_draw(inspection):
            offset = max((row.start for row in passages.get(each.block, ()) if row.start <= each.offset), default=0)
            words = boundary_label(inspection, each)
            costs = each.source is not None and each.source.name in blamed
            costs |= (each.block, offset) in boundaries and boundaries[each.block, offset].costs
            boundaries[each.block, offset] = BoundaryRow(each.block, words, each.rate is Rate.CALL, offset, costs)
        lines += boundaries.values()
    folds = list(_folds(layout, {line.gap for line in lines}, passages))
    return CardGeometry(layout.outline, lines, passages, folds, unfolded)


def _folds(layout: Layout, gaps: set[int], opened: Collection[int]) -> Iterator[FoldRow]:
    """Yields the long runs of tools and turns. No fold hides a line, an open block or one with a note."""
    turns = layout.own_turns
    apart = {*opened, *(index for index, block_id in enumerate(layout.ids) if block_id in layout.notes)}
    for section, shortest in _SHORTEST_FOLD.items():
        span = layout.outline.section(section)
        if turns and section is Section.MESSAGES:
            shortest = 2
            apart |= {index for index in span if layout.ids[index] not in turns}
        ends = {span.start, span.stop, *gaps, *apart, *(index + 1 for index in apart)}
        for start, stop in pairwise(sorted(end for end in ends if span.start <= end <= span.stop)):
            if stop - start >= shortest:
                yield FoldRow(section, range(start, stop))


def _marker(inspection: Inspection, report: BreakpointReport) -> MarkerRow:
    point = report.point
    explicit = point.origin is Origin.EXPLICIT
    caption = [str(report.number), *([] if explicit else [point.origin]), point.lifetime.label]
    return MarkerRow(
        point.index + 1,
        " · ".join(caption),
        breakpoint_facts(inspection, report),
        explicit,
        movable=explicit and has_marker(inspection.layout.outline, point.index, inspection.rules),
        works=report.status in (BreakpointStatus.HITS, BreakpointStatus.NEVER_READ),
    )
