"""Design's find bar searches every block, including those that are folded away, and the request's settings."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import Signal

from workbench.core.layout import Layout
from workbench.dialects.request_settings import settings_of
from workbench.ui.design.editor.editor import json_text
from workbench.ui.design.panel.block import BlockPanel, is_edited_as_text
from workbench.ui.design.state import DesignState
from workbench.ui.tasks import Job
from workbench.ui.view import View
from workbench.ui.widgets.find_bar import MOST_MATCHES, FindBar, pattern_for, starts_of


class BlockMatch(NamedTuple):
    block: int | None
    """None stands for the request's settings."""
    part: range | None
    """This is its place in the block's text or JSON. None means that it is in the name that the user gave the block."""
    in_json: bool = False


class BlockFindBar(FindBar[BlockMatch]):
    found = Signal()

    def __init__(self, state: DesignState, editor: BlockPanel, view: View) -> None:
        super().__init__("Find in all blocks", view)
        self._state, self._editor, self._view = state, editor, view
        self._searched: Layout | None = None
        state.changed.connect(self._follow)

    def look_for(self, text: str) -> Callable[[Job], list[BlockMatch]] | None:
        layout = self._searched = self._state.layout if self._state.document else None
        self._editor.highlight(pattern_for(text) if text else None)
        return (lambda job: list(islice(_matches(layout, text, job.check), MOST_MATCHES))) if layout else None

    def go_to(self, match: BlockMatch) -> None:
        state, (index, part, in_json) = self._state, match
        row = None if index is None or part is None or in_json else state.open_blocks.row_for(index, part)
        state.select(index, row.part if row and part and part.stop <= row.end else None)
        if part:
            self._editor.show_match(part, in_json)
        self.found.emit()

    def close_bar(self) -> None:
        super().close_bar()
        self._view.take_focus()

    def _follow(self) -> None:
        if not self.isHidden() and not (self._state.document and self._state.layout is self._searched):
            self.search(jump=False)


def _matches(layout: Layout, wanted: str, check: Callable[[], object]) -> Iterator[BlockMatch]:
    def within(index: int | None, text: str, in_json: bool) -> Iterator[BlockMatch]:
        return (BlockMatch(index, range(at, at + len(wanted)), in_json) for at in starts_of(wanted, text, check))

    for index, block in enumerate(layout.outline.blocks):
        if any(within(index, layout.note(index).name, False)):
            yield BlockMatch(index, None)
        as_text = is_edited_as_text(block)
        yield from within(index, block.text or "" if as_text else json_text(block.value), not as_text)
    yield from within(None, json_text(settings_of(layout.outline)), True)
