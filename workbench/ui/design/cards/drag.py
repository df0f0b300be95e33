"""A drag follows the selection or a breakpoint, and works out what dropping it would do."""

from collections.abc import Callable
from functools import partial

from workbench.core import figures
from workbench.core.errors import Refused, WorkbenchError
from workbench.core.layout import Layout
from workbench.layout.inspection import Inspection, inspect
from workbench.layout.workload import WorkloadCost
from workbench.report.sentences import worded
from workbench.ui.design.cards.moves import Cut, Drop
from workbench.ui.design.cards.passage_moves import drop_marker_at
from workbench.ui.design.cards.rows import Card, CardGeometry, MarkerRow
from workbench.ui.design.cards.selection_moves import drop_selection
from workbench.ui.design.review import quick_replay
from workbench.ui.design.state import DesignState
from workbench.ui.tasks import Runner

# Above this many blocks, inspecting every place passed would make the drag stutter.
_MOST_BLOCKS_PREVIEWED = 500
_CLEARLY_CHEAPER = 0.98


class Drag:
    def __init__(
        self, state: DesignState, row: Card | MarkerRow, runner: Runner, repaint: Callable[[], object]
    ) -> None:
        """`runner` replays the workload for each place, and `repaint` is called when that has changed the words."""
        self.row = row
        self.selection = () if isinstance(row, MarkerRow) else state.selection
        self._only_passages = bool(self.selection) and all(each.kind for each in self.selection)
        self.line: int | None = None
        """The row would land at this height. None means that it would not move."""
        self.words = ""
        self.refused = False
        self.gains = False
        """This is true if the drop would make the calls cheaper."""
        self.target: Drop | Cut | int | None = None
        self._state, self._runner, self._repaint = state, runner, repaint

    def aim(self, geometry: CardGeometry, y: int) -> None:
        target = self._target_at(geometry, y)
        if target == self.target:
            return
        self._runner.cancel()
        self.target, self.line, layout = target, geometry.line_of(target), self._state.layout
        self.words, self.refused, self.gains = "", False, False
        try:
            moved = self._moved(target, layout)
            if moved is layout:
                self.line = None
            elif self._state.is_inspected and len(layout.ids) <= _MOST_BLOCKS_PREVIEWED:
                self._preview(inspect(self._state.estimator, moved))
        except WorkbenchError as error:
            self.words, self.refused = str(worded(error)), True

    def drop(self) -> None:
        if self.target is not None:
            label = f"Move {self._state.selection_name if self.selection else 'breakpoint'}"
            self._state.edit(label, partial(self._moved, self.target))

    def _target_at(self, geometry: CardGeometry, y: int) -> Drop | Cut | int:
        if isinstance(self.row, MarkerRow):
            return geometry.marker_target_at(y)
        cut = geometry.cut_at(y)
        if cut and (self._only_passages or cut.is_inside(geometry.outline)):
            return cut
        return geometry.drop_at(y)

    def _moved(self, target: Drop | Cut | int, layout: Layout) -> Layout:
        row, rules = self.row, self._state.rules
        if isinstance(row, MarkerRow):
            assert not isinstance(target, Drop)
            if not row.explicit:
                raise Refused("The provider places this breakpoint. Click a gap to add your own")
            return drop_marker_at(layout, row.gap - 1, target, rules)
        assert not isinstance(target, int)
        return drop_selection(layout, self.selection, target, rules)

    def _preview(self, after: Inspection) -> None:
        """Says what the calls would read and cost. For a learned layout, only a replay of its calls can tell."""
        if after.rejected:
            self.words = "The provider would reject this"
            return
        state = self._state
        splits = len(after.layout.ids) > len(state.layout.ids) and isinstance(self.target, Cut)
        lifted = ", with the breakpoint above it" if self._only_passages else ", splitting the block"
        ending = lifted if splits else ""
        learned, rate = state.layout.is_learned, after.usage.hit_rate
        self.words = "Replaying the calls…" if learned else f"Reads {figures.percent(rate or 0)}{ending}"

        def show(found: list[WorkloadCost]) -> None:
            before, replayed = found
            cost = "" if replayed.per_month is None else f" · {figures.per_month(replayed.per_month)}"
            self.words = f"Reads {figures.percent((replayed.hit_rate if learned else rate) or 0)}{cost}{ending}"
            self.gains = replayed.expense < _CLEARLY_CHEAPER * before.expense
            self._repaint()

        layouts = (state.layout, after.layout)
        self._runner.start(
            lambda job: [quick_replay(after.estimator, each, job) for each in layouts], show, self._refuse
        )

    def _refuse(self, error: WorkbenchError) -> None:
        self.words = str(error)
        self._repaint()
