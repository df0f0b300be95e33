"""The open documents, and the ways from one view to another."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from workbench.core.layout import Layout
from workbench.files.settings import Settings
from workbench.ui.document import Document
from workbench.ui.opening import Opener


class Workspace(QObject):
    documents_changed = Signal()
    current_changed = Signal()
    state_changed = Signal()
    """Relays `Document.state_changed` for every open document."""
    layout_changed = Signal()
    """The same for `Document.changed`."""
    estimates_changed = Signal()
    """The vocabulary has arrived or a count was measured: token figures on show should be worked out again."""
    status_posted = Signal(str)

    design_requested = Signal()
    compare_requested = Signal(object, object)
    probe_requested = Signal(object, object)
    traffic_requested = Signal(object)
    log_pasted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.settings = Settings()
        self.documents: list[Document] = []
        self.current: Document | None = None
        self.opener = Opener(self)

    def add(self, layout: Layout, title: str, unsaved: bool = False) -> Document:
        """Opens `layout` as the current document. `unsaved` is for work that closing should ask about."""
        document = Document(layout, self.unused_title(title))
        if unsaved:
            document.saved_layout = None
        self.set_current(document)
        return document

    def adopt(self, document: Document) -> None:
        if document not in self.documents:
            self.documents.append(document)
            document.state_changed.connect(self.state_changed)
            document.changed.connect(self.layout_changed)
            self.documents_changed.emit()

    def set_current(self, document: Document | None) -> None:
        if document:
            self.adopt(document)
        if document is not self.current:
            self.current = document
            self.current_changed.emit()

    def remove(self, document: Document) -> None:
        position = self.documents.index(document)
        self.documents.remove(document)
        document.state_changed.disconnect(self.state_changed)
        document.changed.disconnect(self.layout_changed)
        if document is self.current:
            self.set_current(self.documents[min(position, len(self.documents) - 1)] if self.documents else None)
        self.documents_changed.emit()

    def unused_title(self, title: str) -> str:
        taken = {document.title for document in self.documents}
        candidates = [title, *(f"{title} {number}" for number in range(2, len(taken) + 2))]
        return next(candidate for candidate in candidates if candidate not in taken)

    def open_path(self, path: Path, done: Callable[[Document], object] | None = None) -> None:
        """Reads off the UI thread and reports any error. The document goes to `done`, or else is shown in Design."""
        self.opener.open_paths([path], done)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """One request or layout in Design, two in Compare, logs in Traffic."""
        self.opener.open_paths(paths, None)

    def open_text(self, text: str, done: Callable[[Document], object] | None = None) -> None:
        self.opener.open_text(text, done)

    def set_status(self, text: str) -> None:
        """A passing message, such as "Copied". A view's lasting line is `View.set_status`."""
        self.status_posted.emit(text)

    def show_design(self, document: Document) -> None:
        self.set_current(document)
        self.design_requested.emit()

    def show_compare(self, a: Document, b: Document | None = None) -> None:
        """Without `b`, two renders of `a`."""
        self.compare_requested.emit(a, b)

    def show_probe(self, a: Document, b: Document | None = None) -> None:
        """Sets the probe up, and sends nothing."""
        self.probe_requested.emit(a, b)

    def show_traffic(self, paths: Sequence[Path]) -> None:
        self.traffic_requested.emit(list(paths))
