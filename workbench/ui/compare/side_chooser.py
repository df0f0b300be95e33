"""The user chooses here which two things are compared."""

from functools import partial
from pathlib import Path
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QMenu, QSizePolicy, QWidget

from workbench.files.importing import Opened, open_revision
from workbench.ui.compare.diff_model import A, B
from workbench.ui.compare.sides import Side, Sides, renders_of, variants_of
from workbench.ui.document import Document
from workbench.ui.tasks import Runner
from workbench.ui.widgets.controls import Button, add_choice, live_menu
from workbench.ui.widgets.dialogs import ask_text, choose_files, show_message
from workbench.ui.widgets.text import menu_text, tooltip
from workbench.ui.workspace import Workspace


class SideChooser(QObject):
    """Until the user chooses something, the sides are two renders of the current document."""

    changed = Signal()

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.runner = Runner(parent)
        self._widget, self._workspace = parent, workspace
        self._pair: Sides | None = None
        self._single: Document | None = None
        self._arriving = False
        """The single document was just dropped or pasted here, and waits for a second."""
        self._versions: WeakSet[Document] = WeakSet()
        self._open = list(workspace.documents)
        workspace.documents_changed.connect(self._forget_closed)
        workspace.current_changed.connect(self._follow_current)

    @property
    def sides(self) -> Sides | None:
        document = self._single or self._workspace.current
        return self._pair or (renders_of(document) if document else None)

    @property
    def are_versions(self) -> bool:
        """Returns whether B is meant to replace A, and not to follow it."""
        if self._pair is None or any(side.next_call for side in self._pair):
            return False
        a, b = self._pair
        if a.document is b.document:
            return a.saved != b.saved
        documents = (a.document, b.document)
        return any(each in self._versions or each.layout.variables or _is_layout_file(each) for each in documents)

    def candidates(self) -> list[Side]:
        shown = [side.document for side in self.sides or ()]
        documents = dict.fromkeys([*self._workspace.documents, *shown])
        return [side for each in documents for side in (variants_of(each) if each in shown else [Side(each)])]

    def show(self, a: Document, b: Document | None) -> None:
        self._set((Side(a), Side(b)) if b else None, None if b else a)

    def put(self, position: int, side: Side) -> None:
        a, b = self.sides or (side, side)
        other = (b, a)[position]
        if self._pair is None and other.document is not side.document:
            other = Side(other.document)
        self._set((side, other) if position == A else (other, side))

    def swap(self) -> None:
        if sides := self.sides:
            self._set((sides[B], sides[A]))

    def receive(self, position: int | None, document: Document) -> None:
        """Puts a document on a side.

        If no side is named, the first document is compared with its own next call, and any later one becomes B.
        """
        if position is None and self._pair is None and not self._arriving:
            self._set(None, document)
            self._arriving = True
            self._workspace.set_status("Now paste, drop or open the later request")
        else:
            self.put(B if position is None else position, Side(document))

    def open_path(self, position: int | None, path: Path) -> None:
        self._workspace.open_paths([path], partial(self.receive, position))

    def open_text(self, position: int | None, text: str) -> None:
        self._workspace.open_text(text, partial(self.receive, position))

    def ask_for_file(self, position: int) -> None:
        for path in choose_files(self._widget, f"Open a request or a layout as {'AB'[position]}")[:1]:
            self.open_path(position, path)

    def paste(self, position: int) -> None:
        if (text := QApplication.clipboard().text()).strip():
            self.open_text(position, text)
        else:
            self._workspace.set_status("Copy a request, a cURL command or a prompt first")

    def against_itself(self) -> None:
        if sides := self.sides:
            self.show(sides[B].document, None)

    def against_saved(self) -> None:
        if sides := self.sides:
            document = sides[B].document
            if document.saved_layout is None:
                show_message(self._widget, "Nothing is saved yet", f"{document.title} has no saved state to compare.")
            else:
                self._set((Side(document, saved=True), Side(document)))

    def against_duplicate(self) -> None:
        if sides := self.sides:
            original = sides[B].document
            copy = self._workspace.add(original.layout, f"{original.title} copy")
            self._versions.add(copy)
            self.show(original, copy)
            self._workspace.set_status("Edit the copy in Design, and come back to see what the edit costs")

    def against_revision(self) -> None:
        if not (sides := self.sides):
            return
        document = sides[B].document
        if (path := document.path) is None:
            show_message(self._widget, "This has no file", f"Save {document.title} in a git repository first.")
            return
        prompt = "A commit, a branch or a tag"
        revision = ask_text(self._widget, "Compare with a git revision", prompt, "HEAD", "Compare")

        def show(opened: Opened) -> None:
            earlier = Document(opened.layout, opened.name)
            self._versions.add(earlier)
            self.show(earlier, document)

        if name := (revision or "").strip():
            self.runner.start(lambda job: open_revision(self._workspace.estimator, name, path), show)

    def _set(self, pair: Sides | None, single: Document | None = None) -> None:
        self._pair, self._single, self._arriving = pair, single, False
        shown = [side.document for side in self.sides or () if side.document in self._workspace.documents]
        if shown and self._widget.isVisible():
            # Design then opens on B, or on A if B is not an open document.
            self._workspace.set_current(shown[-1])
        self.changed.emit()

    def _follow_current(self) -> None:
        if self._pair is None and self._single is not self._workspace.current:
            self._set(None)

    def _forget_closed(self) -> None:
        closed = set(self._open) - set(self._workspace.documents)
        self._open = list(self._workspace.documents)
        if closed & {self._single, *(side.document for side in self._pair or ())}:
            self._set(None)


def _is_layout_file(document: Document) -> bool:
    return document.path is not None and not document.is_import


class SidePicker(Button):
    """This button says what stands on one side, and its menu lets something else take that place."""

    def __init__(self, chooser: SideChooser, position: int) -> None:
        super().__init__("")
        self._chooser, self._position, self._letter = chooser, position, "AB"[position]
        self._side: Side | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMenu(live_menu("", self, self._fill_menu))

    def show_side(self, side: Side) -> None:
        self._side = side
        self.setAccessibleName(f"Side {self._letter}: {side.name}")
        self.setToolTip(tooltip(f"{side.document.path or side.name}\nDrop a file on this side to replace it."))
        self._fit_text()

    def _fill_menu(self, menu: QMenu) -> None:
        chooser, position = self._chooser, self._position
        for side in chooser.candidates():
            add_choice(menu, side.name, side == self._side, partial(chooser.put, position, side))
        menu.addSeparator()
        menu.addAction("Open a file…", partial(chooser.ask_for_file, position))
        menu.addAction("Paste", partial(chooser.paste, position))
        if position == A:
            menu.addAction("B as saved", chooser.against_saved)
            menu.addAction("B in a git revision…", chooser.against_revision)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_text()

    def _fit_text(self) -> None:
        text = f"{self._letter}: {self._side.name if self._side else ''}"
        self.setText(menu_text(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.width() - 48)))
