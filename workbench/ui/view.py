"""What the window expects of Design, Compare, Probe and Traffic."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from workbench.ui.document import Document
from workbench.ui.widgets.containers import first_stop
from workbench.ui.workspace import Workspace


class View(QWidget):
    """Built when first shown. A hidden view should leave its work until its next `showEvent`."""

    status_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.status = ""

    def set_status(self, text: str) -> None:
        """The status bar's line while this view is in front."""
        self.status = text
        self.status_changed.emit()

    def take_focus(self) -> None:
        """Gives the keyboard to whatever here had it last, or else to the first thing that takes it."""
        choices = (self.focusProxy(), self.focusWidget(), first_stop(self))
        next((each for each in choices if each and each.isVisibleTo(self)), self).setFocus()

    def show_documents(self, a: Document, b: Document | None) -> None:
        """Answers `Workspace.show_compare` and `show_probe`. The documents need not be among the open ones."""

    def show_paths(self, paths: Sequence[Path]) -> None:
        """Answers `Workspace.show_traffic`."""

    def show_log_text(self, text: str) -> None:
        """Answers `Workspace.log_pasted`. A log can hold keys, so the text goes to no file."""

    def shown_pair(self) -> tuple[Document, Document] | None:
        """What the next start hands back to `show_documents`."""
        return None

    def shown_paths(self) -> Sequence[Path]:
        """What the next start hands back to `show_paths`."""
        return ()

    def take_files(self, paths: Sequence[Path]) -> bool:
        """Files opened or dropped while this view is in front. False leaves them to the window."""
        return False

    def take_text(self, text: str) -> bool:
        """The same for pasted or dropped text."""
        return False

    def menu_actions(self) -> Sequence[QAction | None]:
        """Asked once, for the view's own menu; None is a separator. Shortcuts work only while it is in front."""
        return ()

    def edited_document(self) -> Document | None:
        """What Undo, Redo and Save act on."""
        return self.workspace.current

    def probe_targets(self) -> tuple[Document, Document | None] | None:
        """What the Probe button sends from this view."""
        current = self.workspace.current
        return (current, None) if current else None

    def start_probe(self) -> None:
        """The Probe button was pressed. Only the Probe view is asked, once it is in front."""

    def may_close_document(self, document: Document) -> bool:
        """May ask the user first, if the view holds work on it that its layout does not."""
        return True

    def may_close(self) -> bool:
        """May ask the user first, as when calls are in flight."""
        return True

    def shut_down(self) -> None:
        """Stops whatever the view has running."""
