"""The main window puts its bars around one view at a time."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from workbench.ui.document import Document
from workbench.ui.shell.bars import NoticeBar, StatusBar, TopBar
from workbench.ui.shell.saving import Saver
from workbench.ui.shell.sidebar import Sidebar
from workbench.ui.view import View
from workbench.ui.widgets.containers import as_widget, column, row
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.ui.source.program_panel import ProgramPanel

APP_TITLE = "Prompt Workbench"
VIEW_NAMES = ("design", "compare", "probe", "traffic")
_LEAST_VIEW_HEIGHT = 300


class MainWindow(QMainWindow):
    view_built = Signal(str)
    view_changed = Signal()
    subject_changed = Signal()
    """What is on show may have changed, or the state of it."""
    closed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.saver = Saver(self, workspace)
        self.view_name: str | None = None
        self.views: dict[str, View] = {}
        """This holds only the views that have been built so far."""
        self._program: ProgramPanel | None = None
        self._stack = QStackedWidget()
        self.top_bar = TopBar(name.capitalize() for name in VIEW_NAMES)
        self.sidebar = Sidebar(workspace)
        self.notice_bar = NoticeBar(workspace)
        self.status_bar = StatusBar(workspace)
        beside = self._beside = column(self.notice_bar, self._stack, spacing=0, grow=self._stack)
        self.setCentralWidget(as_widget(column(self.top_bar, row(self.sidebar, beside, spacing=0), spacing=0)))
        self.setStatusBar(self.status_bar)
        self.setAcceptDrops(True)
        self.resize(QSize(1360, 840).boundedTo(self.screen().availableSize()))
        self._connect()
        self._follow_front()

    def _connect(self) -> None:
        self.top_bar.tabs.currentChanged.connect(lambda index: self.show_view(VIEW_NAMES[index]))
        self.top_bar.probe_button.clicked.connect(self.probe)
        self.sidebar.chosen.connect(self.choose_document)
        self.sidebar.log_chosen.connect(lambda: self.show_view("traffic"))
        self.sidebar.close_requested.connect(self.close_document)
        workspace = self.workspace
        for signal in (workspace.current_changed, workspace.documents_changed, workspace.state_changed):
            signal.connect(self._follow_front)
        workspace.layout_changed.connect(lambda: self.notice_bar.follow(self.shown_documents()))
        workspace.design_requested.connect(lambda: self.show_view("design"))
        workspace.compare_requested.connect(lambda a, b: self._show_documents("compare", a, b))
        workspace.probe_requested.connect(lambda a, b: self._show_documents("probe", a, b))
        workspace.traffic_requested.connect(lambda paths, title: self.show_view("traffic").show_paths(paths, title))
        workspace.run_requested.connect(lambda: self.program.ask())
        workspace.log_pasted.connect(lambda text: self.show_view("traffic").show_log_text(text))

    @property
    def front(self) -> View | None:
        return self.views.get(self.view_name or "")

    @property
    def program(self) -> "ProgramPanel":
        """The panel that runs the user's program is built on first use."""
        from workbench.ui.source.program_panel import ProgramPanel

        if self._program is None:
            self._program = ProgramPanel(self.workspace)
            # The views give way to it, or a small window would grow beyond its screen.
            self._stack.setMinimumHeight(_LEAST_VIEW_HEIGHT)
            self._beside.addWidget(self._program)
        return self._program

    @property
    def running_parts(self) -> list[View]:
        """Returns what may have work to stop when the window closes."""
        return [*self.views.values(), *filter(None, [self._program])]

    def view(self, name: str) -> View:
        """Returns a view, importing and building it on first use so that start-up pays for one view only."""
        if name not in self.views:
            view_class = getattr(import_module(f"workbench.ui.{name}.view"), f"{name.capitalize()}View")
            view = self.views[name] = view_class(self.workspace)
            view.status_changed.connect(self._show_status)
            view.subject_changed.connect(self._follow_front)
            if view.top_controls:
                self.top_bar.add_view_controls(view.top_controls)
            self._stack.addWidget(view)
            self.view_built.emit(name)
        return self.views[name]

    def show_view(self, name: str) -> View:
        view = self.view(name)
        if name != self.view_name:
            self.view_name = name
            had_focus = self._stack.isAncestorOf(self.focusWidget())
            self._stack.setCurrentWidget(view)
            if had_focus:
                view.take_focus()
            self.top_bar.tabs.setCurrentIndex(VIEW_NAMES.index(name))
            self._show_status()
            self._follow_front()
            self.view_changed.emit()
        return view

    def choose_document(self, document: Document) -> None:
        """Makes a document current, and shows it in Design unless Probe is in front."""
        if self.view_name == "probe":
            self.workspace.set_current(document)
            self.workspace.show_probe(document)
        else:
            self.workspace.show_design(document)

    def close_document(self, document: Document) -> None:
        if all(view.may_close_document(document) for view in self.views.values()) and self.saver.may_close(document):
            self.workspace.remove(document)
            self.workspace.prompts.closed(document)

    def shown_documents(self) -> Sequence[Document]:
        return self.front.shown_documents() if self.front else ()

    def edited_document(self) -> Document | None:
        return self.front.edited_document() if self.front else None

    def probe(self) -> None:
        """Probes what is on show. From a view that shows no request, this only goes to Probe."""
        targets = self.front.probe_targets() if self.front else None
        if targets and self.view_name != "probe":
            self.workspace.show_probe(*targets)
        view = self.show_view("probe")
        if targets:
            view.start_probe()

    def open_paths(self, paths: Sequence[Path]) -> None:
        if paths and not (self.front and self.front.take_files(paths)):
            self.workspace.open_paths(paths)

    def open_data(self, data: QMimeData | None) -> None:
        """Opens what was dropped or pasted."""
        if paths := [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]:
            self.open_paths(paths)
        elif not data or not data.text().strip():
            self.workspace.set_status("Copy a request, a cURL command or a prompt first")
        elif not (self.front and self.front.take_text(data.text())):
            self.workspace.open_text(data.text())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        # A drag from inside the window, such as a block that misses its list, is no request.
        if event.source() is None and (event.mimeData().hasUrls() or event.mimeData().hasText()):
            # A move would have the other program delete what it gave.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.open_data(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        views, documents = self.running_parts, list(self.workspace.documents)
        if not (all(view.may_close() for view in views) and all(map(self.saver.may_close, documents))):
            event.ignore()
            return
        self.closed.emit()
        self.workspace.shut_down()
        for view in views:
            view.shut_down()

    def _show_documents(self, name: str, a: Document, b: Document | None) -> None:
        self.view(name).show_documents(a, b)
        self.show_view(name)

    def _show_status(self) -> None:
        self.status_bar.line.setText(self.front.status if self.front else "")

    def _follow_front(self) -> None:
        """Makes all that stands around the view speak of what the view shows."""
        shown, log = self.shown_documents(), self.front.shown_log() if self.front else ""
        # Qt reads `[*]` in a title as the place for its mark of unsaved work, and a doubled one as itself.
        title = (log or " and ".join(each.title for each in shown)).replace("[*]", "[*][*]")
        self.setWindowTitle(f"{title}[*] – {APP_TITLE}" if title else APP_TITLE)
        self.setWindowModified(any(each.modified for each in shown))
        bar = self.top_bar
        if self.front and self.front.top_controls:
            bar.show_only([self.front.top_controls])
        elif list(shown) == [self.workspace.current]:
            bar.show_only([bar.layout_controls, bar.probe_button])
        else:
            bar.show_only([bar.probe_button] if shown else [])
        self.notice_bar.follow(shown)
        self.sidebar.follow(shown, bool(log))
        self.subject_changed.emit()
