"""Makes the pictures in docs/images from the real window. Needs no display."""

import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from workbench.cache import vocabulary
from workbench.layout.optimise import optimise
from workbench.probe.capture.running import run_program
from workbench.probe.endpoints import SANDBOX
from workbench.ui.app import open_window
from workbench.ui.shell.window import MainWindow
from workbench.ui.source.opening import open_line
from workbench.ui.tasks import Runner
from workbench.ui.theme import apply_theme
from workbench.ui.traffic.view import TrafficView

IMAGES = Path(__file__).parent.parent / "docs" / "images"
PROGRAM = Path(__file__).parent.parent / "examples" / "bot.py"
_LINE_AT_FAULT = 9
_QUIET_SECONDS = 0.6


def settle(window: MainWindow) -> None:
    """Waits until no work has been running for a while, as some of it starts after a pause."""
    last_busy = time.monotonic()
    while time.monotonic() - last_busy < _QUIET_SECONDS:
        QApplication.processEvents()
        time.sleep(0.02)
        if any(runner.busy for runner in (*window.findChildren(Runner), *window.workspace.findChildren(Runner))):
            last_busy = time.monotonic()


def shoot(window: MainWindow, path: Path) -> None:
    settle(window)
    if not window.grab().save(str(path)):
        sys.exit(f"{path} could not be written")
    print(path)


def show_the_example_program(window: MainWindow) -> None:
    """Runs the README's example, and opens the line at fault as its calls measure it."""
    workspace = window.workspace
    run = run_program(workspace.estimator, SANDBOX, [sys.executable, str(PROGRAM)], 1, lambda _: False)
    workspace.show_traffic([run.log], "Run 1 of examples")
    settle(window)
    open_line(workspace, PROGRAM, _LINE_AT_FAULT)
    settle(window)
    for document in workspace.documents:
        document.set_notices(())


def tour(window: MainWindow, folder: Path) -> None:
    workspace = window.workspace
    clock = workspace.documents[0]
    window.probe()
    settle(window)
    workspace.show_design(clock)
    settle(window)
    clock.apply("Optimise", optimise(workspace.estimator, clock.layout).layout)
    settle(window)
    window.probe()
    shoot(window, folder / "probe.png")

    clock.undo_stack.undo()
    workspace.show_compare(clock)
    shoot(window, folder / "compare.png")

    traffic = window.show_view("traffic")
    assert isinstance(traffic, TrafficView)
    traffic.show_example()
    shoot(window, folder / "traffic.png")

    show_the_example_program(window)
    shoot(window, folder / "design.png")
    apply_theme("dark")
    shoot(window, folder / "design-dark.png")


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else IMAGES
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        # The vocabulary stays the user's, so that the figures are those that the window usually shows.
        os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(vocabulary.path().parent))
        os.environ.update(WORKBENCH_HOME=home, QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="2")
        app = QApplication([])
        window = open_window()
        window.resize(1360, 840)
        tour(window, folder)
        window.close()
        app.quit()


if __name__ == "__main__":
    main()
