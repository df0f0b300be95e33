"""Every part of the Design view shares the document, the selection and the inspection that are held here."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import QMetaObject, QObject, Signal

from workbench.cache.estimator import Estimator
from workbench.core.block import Block
from workbench.core.errors import WorkbenchError
from workbench.core.figures import plural
from workbench.core.layout import Layout, Note
from workbench.core.rules import Rules
from workbench.dialects.text_edits import replace_text
from workbench.layout.inspection import Inspection, inspect
from workbench.layout.next_call import dismiss, restore
from workbench.report.sentences import worded
from workbench.ui.design.editor.page import TextChange
from workbench.ui.design.passages import OpenBlocks, PassageRow
from workbench.ui.design.selection import Selected, followed
from workbench.ui.document import Document
from workbench.ui.tasks import Runner, single_shot
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.files.templates.origin import TemplateOrigin

SETTINGS = -1
"""This stands for a block id when the request's settings are selected."""
# Reading more new characters than this would hold up a frame.
_QUICK_CHARACTERS = 100_000
# A busy worker slows every call into Qt, so a large document is painted before it is inspected.
_FIRST_PAINT_MILLISECONDS = 20


class DesignState(QObject):
    changed = Signal()
    """The document, its layout or the inspection has been replaced."""
    selection_changed = Signal()
    refused = Signal(str)
    told = Signal(str)
    """This carries sentences that say what an edit has just done."""

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.document: Document | None = None
        self.inspection: Inspection | None = None
        """While `is_inspected` is false, this describes an earlier layout with the same blocks."""
        self.problem = ""
        """This says why there is no inspection."""
        self._selected: WeakKeyDictionary[Document, int] = WeakKeyDictionary()
        self.index: int | None = None
        """None means that the settings are selected, and not a block. Change it with `select`."""
        self.part: range | None = None
        """If a passage is selected, this is its stretch of the block's text."""
        self._part_of: Layout | None = None
        """`part` and `several` count in this layout."""
        self.several: frozenset[Selected] = frozenset()
        """If more than one thing is selected, these are all of them. The editor shows that of `index` and `part`."""
        self.open_blocks = OpenBlocks(self, held=workspace.is_starting)
        workspace.started.connect(self.open_blocks.release)
        self._counted: Inspection | None = None
        self._following: QMetaObject.Connection | None = None
        self._runner = Runner(self)
        self._after_paint = single_shot(self, self._inspect_slowly, _FIRST_PAINT_MILLISECONDS)

    @property
    def estimator(self) -> Estimator:
        return self.workspace.estimator

    @property
    def layout(self) -> Layout:
        assert self.document
        return self.document.layout

    @property
    def template(self) -> "TemplateOrigin | None":
        return self.document.template if self.document else None

    @property
    def is_inspected(self) -> bool:
        return bool(self.document and self.inspection and self.inspection.layout is self.layout)

    @property
    def rules(self) -> Rules:
        return self.inspection.rules if self.inspection else self.estimator.rules_for(self.layout.request)

    @property
    def block(self) -> Block | None:
        return None if self.index is None else self.layout.outline.blocks[self.index]

    @property
    def note(self) -> Note | None:
        return None if self.index is None else self.layout.note(self.index)

    @property
    def passage(self) -> PassageRow | None:
        return None if self.index is None or self.part is None else self.open_blocks.row_for(self.index, self.part)

    @property
    def selection(self) -> list[Selected]:
        if self.several or self.index is None:
            return sorted(self.several)
        return [Selected.of(row) if (row := self.passage) else Selected(self.index)]

    @property
    def selection_name(self) -> str:
        """Returns words such as "block" or "3 passages"."""
        nouns = {"passage" if each.kind else "block" for each in self.selection}
        noun = nouns.pop() if len(nouns) == 1 else "item"
        return plural(len(self.several), noun) if self.several else noun

    @property
    def selected_id(self) -> int:
        return SETTINGS if self.index is None else self.layout.ids[self.index]

    def show(self, document: Document | None) -> None:
        self.pause()
        if document is not self.document:
            self.document, self.inspection, self._counted, self.index = document, None, None, None
            self.part, self.several = None, frozenset()
            self.open_blocks.forget()
        if document:
            self._following = document.changed.connect(self._follow)
        self._follow()

    def pause(self) -> None:
        """Ignores the document until the next `show`."""
        self.open_blocks.pause()
        self._after_paint.stop()
        self._runner.cancel()
        if self._following:
            QObject.disconnect(self._following)
            self._following = None

    def inspect_again(self) -> None:
        """Inspects the layout afresh after token counts have changed, treating every block as uncounted."""
        self._counted = None
        if self._following:
            self._follow()

    def select(self, index: int | None, part: range | None = None, several: Collection[Selected] = ()) -> None:
        assert self.document
        self.several = frozenset(several if len(several) > 1 else ())
        self.index, self.part, self._part_of = index, part, self.layout
        self._selected[self.document] = self.selected_id
        self.selection_changed.emit()

    def select_at(self, index: int | None, offset: int | None) -> None:
        """Selects the passage that holds this offset if its block is open, and otherwise the block."""
        row = None if index is None or offset is None else self.open_blocks.row_for(index, range(offset, offset))
        self.select(index, row.part if row else None)

    def edit_text(self, label: str, change: TextChange, merge_key: object = None) -> None:
        """Changes the selected block's text. The selected passage takes in whatever is typed, even a new heading."""
        if (index := self.index) is None:
            return

        def edited(layout: Layout) -> Layout:
            after, self.several = replace_text(layout, index, *change), frozenset()
            self.open_blocks.typed(layout.ids[index], after.outline.blocks[index].text or "", change.start, change.end)
            if self.part is not None:
                growth = len(change.new) - (change.end - change.start)
                self.part, self._part_of = range(self.part.start, self.part.stop + growth), after
            return after

        self.edit(label, edited, merge_key)

    def edit(
        self, label: str, change: Callable[[Layout], Layout], merge_key: object = None, select_new: bool = False
    ) -> bool:
        """Applies `change` as one undo step. If it is refused, this emits the reason and returns False."""
        assert self.document
        before = self.layout
        try:
            after = change(before)
        except WorkbenchError as error:
            self.refused.emit(str(worded(error)))
            return False
        if select_new and (new := set(after.ids) - set(before.ids)):
            added = [Selected(index) for index, block_id in enumerate(after.ids) if block_id in new]
            self.part, self._part_of, self.several = None, after, frozenset(added if len(added) > 1 else ())
            self._selected[self.document] = after.ids[added[0].block]
        self.document.apply(label, after, merge_key)
        return True

    def edit_block(self, label: str, change: Callable[[Layout, int], Layout], select_new: bool = False) -> None:
        """Applies `change` to the selected block, if there is one."""
        if (index := self.index) is not None:
            self.edit(label, lambda layout: change(layout, index), select_new=select_new)

    def edit_note(self, label: str, merge_key: object = None, **fields: Any) -> None:
        """Sets fields of the selected block's note."""
        if (index := self.index) is not None:
            note = replace(self.layout.note(index), **fields)
            self.edit(label, lambda layout: layout.with_note(index, note), merge_key)

    def toggle_dismissed(self, noun: str, key: str, dismissed: bool) -> None:
        """Dismisses an assumption or a finding, or restores one that is dismissed."""
        verb, change = ("Restore", restore) if dismissed else ("Dismiss", dismiss)
        self.edit(f"{verb} {noun}", lambda layout: change(layout, key))

    def _follow(self) -> None:
        self._runner.cancel()
        self._after_paint.stop()
        self.problem = ""
        if self.document:
            self._inspect(self.layout)
            self.open_blocks.follow(self.layout, at_once=not self._after_paint.isActive())
            before = self._part_of
            self._keep_passage(self.document)
            self._keep_selection(self.document)
            self._keep_several(before)
        self.changed.emit()

    def _inspect(self, layout: Layout) -> None:
        try:
            if self._is_quick(layout):
                self.inspection = self._counted = inspect(self.estimator, layout)
                return
        except WorkbenchError as error:
            self.inspection, self.problem = None, str(error)
            return
        if self.inspection and self.inspection.layout.ids != layout.ids:
            self.inspection = None
        if self._counted:
            self._inspect_slowly()
        else:
            self._after_paint.start()

    def _inspect_slowly(self) -> None:
        layout = self.layout
        self._runner.start(lambda _: inspect(self.estimator, layout), self._take, self._fail)

    def _take(self, inspection: Inspection) -> None:
        self.inspection = self._counted = inspection
        self.changed.emit()

    def _fail(self, error: WorkbenchError) -> None:
        self.inspection, self.problem = None, str(error)
        self.changed.emit()

    def _is_quick(self, layout: Layout) -> bool:
        """Returns whether so little text is new since the last inspection that it can be counted on the UI thread."""
        earlier = self._counted.layout if self._counted else None
        if earlier and self.estimator.rules_for(earlier.request) is not self.estimator.rules_for(layout.request):
            earlier = None
        known = {block.digest for block in earlier.outline.blocks} if earlier else set()
        blocks = [block for block in layout.outline.blocks if block.digest not in known]
        fields = (field.value for block in blocks for field in block.fields)
        values = (value for variable in layout.variables for value in variable.values.values())
        return all(size <= _QUICK_CHARACTERS for size in accumulate(len(str(each)) for each in chain(fields, values)))

    def _keep_passage(self, document: Document) -> None:
        """Finds the selected passage again after an edit or an undo, which may have moved it to another block."""
        before, layout, part = self._part_of, document.layout, self.part
        self._part_of = layout
        if part is None or before is None or before is layout or self.index is None:
            return
        texts = dict(zip(before.ids, (block.text for block in before.outline.blocks), strict=True))
        block_id = before.ids[self.index]
        old, edited = texts[block_id] or "", {}
        for index, (each, block) in enumerate(zip(layout.ids, layout.outline.blocks, strict=True)):
            if block.text and block.text != texts.get(each):
                edited[index] = block.text
        if block_id in layout.ids and layout.ids.index(block_id) not in edited:
            return
        wanted, self.part = old[part.start : part.stop].strip(), None
        for index, text in edited.items():
            same = [row for row in self.open_blocks.rows.get(index, ()) if Selected.of(row).text_in(layout) == wanted]
            if same or text.strip() == wanted:
                self._selected[document], self.part = layout.ids[index], same[0].part if same else None
                return
        new = edited.get(layout.ids.index(block_id), "") if block_id in layout.ids else ""
        if new.startswith(old[: part.start]) and new.endswith(old[part.stop :]):
            self.part = range(part.start, part.stop + len(new) - len(old)) or None

    def _keep_several(self, before: Layout | None) -> None:
        several, self.several = self.several, frozenset()
        if several and before:
            kept = frozenset(followed(several, before, self.layout, self.open_blocks.rows))
            self.several = kept if len(kept) > 1 and kept.issuperset(self.selection) else frozenset()

    def _keep_selection(self, document: Document) -> None:
        """A deleted block hands the selection to its neighbour. A new document starts at its boundary."""
        ids, wanted = document.layout.ids, self._selected.get(document)
        if wanted == SETTINGS or not ids:
            self.index = None
        elif wanted is not None and wanted in ids:
            self.index = ids.index(wanted)
        elif wanted is None and self.inspection:
            boundary = self.inspection.boundary
            self.index = min(boundary.block, len(ids) - 1)
            row = self.open_blocks.row_for(boundary.block, range(boundary.offset, boundary.offset))
            self.part = row.part if row else None
        else:
            self.index = min(self.index or 0, len(ids) - 1)
        self._selected[document] = self.selected_id
