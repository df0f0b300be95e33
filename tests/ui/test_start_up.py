import gc
import subprocess
import sys
import weakref

from PySide6.QtCore import Qt

from tests.cli.test_run import DESK
from workbench.ui.app import collect_when_away, open_window

FIRST_PAINT = """
import sys
from PySide6.QtWidgets import QApplication
from workbench.ui.app import open_window

app = QApplication([])
window = open_window(starting=True)
window.grab()
assert "QPushButton" in app.styleSheet()
print(*sys.modules)
window.close()
"""
LATER = (
    "markdown_it",
    "genai_prices",
    "workbench.diagnose.comparison",
    "workbench.layout.workload",
    "workbench.layout.passages",
    "workbench.files.source_lines",
    "workbench.files.templates.origin",
    "workbench.probe.capture",
    "workbench.ui.source.program_panel",
)


def test_passages_open_once_the_window_has_started(qtbot, tmp_path):
    (path := tmp_path / "desk.j2").write_text(DESK)
    window = open_window([path], starting=True)
    qtbot.addWidget(window)
    qtbot.waitUntil(lambda: window.front.state.document is not None)
    assert not window.front.state.open_blocks.rows
    window.workspace.finish_starting()
    qtbot.waitUntil(lambda: bool(window.front.state.open_blocks.rows))


def test_the_first_paint_waits_for_no_parser_and_no_capture():
    run = subprocess.run([sys.executable, "-c", FIRST_PAINT], capture_output=True, text=True, check=True)
    loaded = run.stdout.split()
    assert "workbench.ui.design.view" in loaded
    assert not set(LATER) & set(loaded)


def test_cycles_are_collected_when_the_user_leaves_the_window_and_not_while_they_work():
    class Loop:
        pass

    loop = Loop()
    loop.itself, alive = loop, weakref.ref(loop)
    gc.collect()
    del loop
    collect_when_away(Qt.ApplicationState.ApplicationActive)
    assert alive()
    collect_when_away(Qt.ApplicationState.ApplicationInactive)
    assert not alive()
