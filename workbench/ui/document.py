"""A document is one open layout with its undo history."""

import weakref
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from workbench.core.layout import Layout, Rate
from workbench.core.request import Dialect
from workbench.files.stamp import Stamp

if TYPE_CHECKING:
    from workbench.files.importing import Opened
    from workbench.files.templates.origin import TemplateOrigin
    from workbench.files.templates.patching import Step


class Document(QObject):
    changed = Signal()
    """An edit, an undo or a change on disk has replaced `layout`."""
    state_changed = Signal()
    """The title, the path, the notices or `modified` may have changed."""

    def __init__(self, layout: Layout, title: str, path: Path | None = None) -> None:
        super().__init__()
        self.layout = layout
        self.title = title
        self.path = path
        self.is_import = False
        """An imported `path` holds a request and not a layout file, so Save does not write to it."""
        self.template: TemplateOrigin | None = None
        """If `path` is a template or a source file, this is the prompt in it that edits can be written back to."""
        self.steps: tuple[Step, ...] = ()
        """A patch was written to the template, and left these for the user to do."""
        self.measured_by = ""
        """The calls of the log with this title have replaced the guesses about the template's variables."""
        self.first_rates = _rates(layout)
        """The variables had these rates when they were read, so any other rate was set by the user."""
        self.stamp: Stamp = ()
        """`path` had this stamp when it was last read or written."""
        self.example: str | None = None
        """A document that began as a built-in example keeps that example's id."""
        self.notices: tuple[str, ...] = ()
        self.found = ""
        """Traffic or Compare found this cause, and Design shows it until the layout is edited."""
        self.assumed: Layout | None = None
        """If the dialect had to be assumed, the layout is kept here as it was opened."""
        self.chosen_dialect: Dialect | None = None
        """If the user chose a dialect in place of the assumed one, the file is read again in it."""
        self.saved_layout: Layout | None = layout
        """It is None for work that exists nowhere else, so that closing asks about it."""
        self.unedited: tuple[Layout, TemplateOrigin | None] | None = None
        """This was the prompt, with its template, before its blocks were first edited for the present model."""
        self.undo_stack = QUndoStack(self)

    @property
    def modified(self) -> bool:
        return self.layout is not self.saved_layout

    def apply(self, label: str, layout: Layout, merge_key: object = None) -> None:
        """Replaces the layout in one undo step. Consecutive edits with an equal `merge_key` share a step."""
        if layout is not self.layout:
            if layout.request.model_id != self.layout.request.model_id:
                self.unedited = None
            elif self.unedited is None and layout.outline is not self.layout.outline:
                self.unedited = (self.layout, self.template)
            self.undo_stack.push(_UndoStep(self, label, layout, merge_key))

    def reset(self, layout: Layout) -> None:
        """Starts afresh with another layout, which is no edit and has nothing to save."""
        if layout is not self.layout:
            self.layout = self.saved_layout = layout
            self.changed.emit()

    def follow_file(self, label: str, opened: "Opened", stamp: Stamp) -> None:
        """Takes a new reading of the document's file, as a step that can be undone."""
        unedited = self.unedited
        self.stamp, self.is_import, self.template = stamp, not opened.is_layout, opened.template
        self.first_rates = _rates(opened.layout)
        # A file that a program rewrites all day must not fill the memory with undo steps.
        self.undo_stack.resetClean()
        self.apply(label, opened.layout, merge_key=label)
        self.unedited = unedited
        self.mark_saved(opened.layout)
        self.assumed = opened.layout if opened.dialect_assumed else None
        self.set_notices(opened.notices if self.notices else ())

    def mark_saved(self, layout: Layout) -> None:
        self.saved_layout = layout
        # Qt merges nothing into a clean step, so undo can always return to what was saved.
        self.undo_stack.setClean()
        self.state_changed.emit()

    def set_notices(self, notices: tuple[str, ...]) -> None:
        self.notices = notices
        self.state_changed.emit()

    def _set_layout(self, layout: Layout) -> None:
        was_modified, self.layout = self.modified, layout
        self.changed.emit()
        if self.modified != was_modified:
            self.state_changed.emit()


def _rates(layout: Layout) -> dict[str, Rate]:
    return {each.name: each.rate for each in layout.variables}


class _UndoStep(QUndoCommand):
    def __init__(self, document: Document, label: str, after: Layout, merge_key: object) -> None:
        super().__init__(label)
        # The document owns its steps. Without a cycle, it is freed as it closes, and on the UI thread.
        self.document: Document = weakref.proxy(document)
        self.before = document.layout
        self.after = after
        self.merge_key = merge_key

    def id(self) -> int:
        return -1 if self.merge_key is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _UndoStep) or other.merge_key != self.merge_key:
            return False
        self.after = other.after
        return True

    def redo(self) -> None:
        self.document._set_layout(self.after)

    def undo(self) -> None:
        self.document._set_layout(self.before)
