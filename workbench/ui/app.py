"""This module starts the window."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSocketNotifier, Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QWidget

from workbench.cache import vocabulary
from workbench.core.errors import WorkbenchError
from workbench.core.home import APP_NAME
from workbench.session import Session
from workbench.ui.design.toolbar import LayoutControls
from workbench.ui.shell.autosave import Autosave
from workbench.ui.shell.crash import CrashGuard
from workbench.ui.shell.menus import Menus
from workbench.ui.shell.watcher import Watcher
from workbench.ui.shell.window import MainWindow
from workbench.ui.shell.window_state import WindowState
from workbench.ui.tasks import Job, Runner
from workbench.ui.theme import first_theme, icon_path
from workbench.ui.workspace import Workspace


def run(paths: Sequence[Path]) -> int:
    if "GNOME" in os.environ.get("XDG_CURRENT_DESKTOP", ""):
        # Qt's usual choice there starts light on a dark desktop, unless the desktop's portal is a recent one.
        os.environ.setdefault("QT_QPA_PLATFORMTHEME", "xdgdesktopportal")
    app = QApplication([APP_NAME])
    app.setDesktopFileName(APP_NAME)
    session = Session()
    session.estimator = session.estimator.without_vocabulary()
    window = open_window(paths, session, starting=True)
    sys.excepthook = CrashGuard(window).handle
    _AfterFirstPaint(window, lambda: _finish_starting(window))
    tune_interpreter()
    app.applicationStateChanged.connect(collect_when_away)
    return app.exec()


def end_views_on_signals(window: MainWindow) -> None:
    """Lets a probe delete its explicit cache before a signal ends the app. Unsaved work is kept as after a crash."""
    import socket

    def end(number: int, _frame: object) -> None:
        # A second signal ends it at once.
        signal.signal(number, signal.SIG_DFL)
        QTimer.singleShot(0, window, lambda: shut_down(number))

    def shut_down(number: int) -> None:
        try:
            for view in window.running_parts:
                view.shut_down()
        finally:
            signal.raise_signal(number)

    known = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    for number in [number for number in known if signal.getsignal(number) != signal.SIG_IGN]:
        signal.signal(number, end)
    # Python runs a handler only when Qt next calls it, so each signal also wakes the event loop.
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read, window).activated.connect(lambda: reader.recv(64))


def tune_interpreter() -> None:
    """Keeps the window quick while a worker reads megabytes."""
    # Painting takes Python's lock many times a frame, and by default waits 5 ms for a busy worker each time.
    sys.setswitchinterval(0.0002)
    # A collection stops every thread, and parsing makes many objects and no cycles. With these figures a young
    # collection visits 25,000 objects at most. A full one is left to `collect_when_away`, bar one in 25 million.
    gc.set_threshold(5_000, 3, 1_000)
    # This makes all that the start allocated old. Otherwise the first paint would wait for a collection to walk it.
    gc.freeze()
    gc.unfreeze()


def collect_when_away(state: Qt.ApplicationState) -> None:
    """A full collection takes a quarter of a second beside the largest requests, so it waits until the user leaves."""
    if state is not Qt.ApplicationState.ApplicationActive:
        gc.collect()


def _finish_starting(window: MainWindow) -> None:
    end_views_on_signals(window)
    window.workspace.finish_starting()
    QApplication.setWindowIcon(QIcon(icon_path("workbench.svg")))
    load_vocabulary(window.workspace)


def open_window(paths: Sequence[Path] = (), session: Session | None = None, starting: bool = False) -> MainWindow:
    """Opens `paths` in front of the documents from the last start, or in front of the first example."""
    workspace = Workspace(session)
    workspace.is_starting = starting
    with first_theme(workspace.settings.theme):
        window = MainWindow(workspace)
        window.top_bar.set_controls(LayoutControls(workspace))
        Menus(window)
        Watcher(workspace)
        autosave, state = Autosave(window, workspace), WindowState(window)
        window.closed.connect(state.store)
        window.closed.connect(autosave.close)
        if paths:
            workspace.open_paths(paths)
        state.restore(quietly=bool(paths), done=autosave.offer_recovery)
    if workspace.settings.problem:
        workspace.set_status(f"The settings were left untouched and are not in use. {workspace.settings.problem}")
    window.show()
    if window.front:
        window.front.take_focus()
    return window


class _AfterFirstPaint(QObject):
    def __init__(self, window: QWidget, function: Callable[[], object]) -> None:
        super().__init__(window)
        self._function = function
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint:
            watched.removeEventFilter(self)
            QTimer.singleShot(0, self._function)
        return False


def load_vocabulary(workspace: Workspace) -> Runner:
    """Gets the tokenizer's vocabulary in the background. Until it arrives, token counts are rougher estimates."""

    def announce(loaded: bool) -> None:
        if loaded:
            workspace.set_estimator(workspace.estimator.with_vocabulary())
        else:
            workspace.set_status("The tokenizer's vocabulary is not here, so token counts are rougher estimates")

    runner = Runner(workspace)
    runner.start(_fetch_and_load, announce)
    return runner


def _fetch_and_load(job: Job) -> bool:
    # A folder that the user has named is theirs to fill, and naming one keeps the app off the network.
    if not os.environ.get("TIKTOKEN_CACHE_DIR"):
        with contextlib.suppress(WorkbenchError):
            vocabulary.fetch()
    return vocabulary.load(vocabulary.path()) is not None
