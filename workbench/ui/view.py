"""This is what the window expects of Design, Compare, Probe and Traffic."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from workbench.ui.document import Document
from workbench.ui.widgets.containers import first_stop
from workbench.ui.workspace import Workspace


class View(QWidget):
    """A view is built when it is first shown. While hidden, it should leave its work until its next `showEvent`."""

    status_changed = Signal()
    subject_changed = Signal()
    """`shown_documents` or `shown_log` has another answer, though the current document may be the same."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.status = ""
        self.top_controls: QWidget | None = None
        """The top bar shows these while this view is in front."""

    def set_status(self, text: str) -> None:
        """Sets the line that the status bar shows while this view is in front."""
        self.status = text
        self.status_changed.emit()

    def take_focus(self) -> None:
        """Gives the keyboard to whatever here had it last, or else to the first thing that takes it."""
        usual = (each for each in (self.focusProxy(), self.focusWidget()) if each and each.isVisibleTo(self))
        (next(usual, None) or first_stop(self) or self).setFocus()

    def show_documents(self, a: Document, b: Document | None) -> None:
        """Answers `Workspace.show_compare` and `show_probe`. The documents need not be among the open ones."""

    def show_paths(self, paths: Sequence[Path], title: str = "") -> None:
        """Answers `Workspace.show_traffic`."""

    def show_log_text(self, text: str) -> None:
        """Answers `Workspace.log_pasted`. A log can hold keys, so the text goes to no file."""

    def shown_pair(self) -> tuple[Document, Document] | None:
        """Returns what the next start hands back to `show_documents`."""
        return None

    def shown_paths(self) -> Sequence[Path]:
        """Returns what the next start hands back to `show_paths`."""
        return ()

    def take_files(self, paths: Sequence[Path]) -> bool:
        """Handles files that are opened or dropped while this view is in front, or returns False to decline them."""
        return False

    def take_text(self, text: str) -> bool:
        """Handles pasted or dropped text, or returns False to leave it to the window."""
        return False

    def menu_actions(self) -> Sequence[QAction | None]:
        """Returns the view's own menu, in which None is a separator. The window asks only once."""
        return ()

    def shown_documents(self) -> Sequence[Document]:
        """Returns the documents on show. The title, the notices, the top bar and the sidebar speak only of these."""
        return [self.workspace.current] if self.workspace.current else []

    def shown_log(self) -> str:
        """Returns the title of the log on show, if there is one."""
        return ""

    def edited_document(self) -> Document | None:
        """Returns the document that Undo, Save and Close act on, which is B where there are two."""
        return next(reversed(self.shown_documents()), None)

    def probe_targets(self) -> tuple[Document, Document | None] | None:
        """Returns what the Probe button sends from this view."""
        document = self.edited_document()
        return (document, None) if document else None

    def start_probe(self) -> None:
        """Handles the Probe button. Only the Probe view is asked, once it is in front."""

    def may_close_document(self, document: Document) -> bool:
        """Returns whether a document may close. A view that holds unapplied work on it asks the user first."""
        return True

    def may_close(self) -> bool:
        """Returns whether the window may close. A view can ask the user first, as when calls are in flight."""
        return True

    def shut_down(self) -> None:
        """Stops whatever the view has running."""
