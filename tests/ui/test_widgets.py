import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent, QTextDocument
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from workbench.core.usage import Usage
from workbench.files.settings import Settings
from workbench.ui.theme import theme
from workbench.ui.widgets.containers import StatTile, TileRow, stack
from workbench.ui.widgets.dialogs import Dialog, ask_text, choose, confirm, show_text
from workbench.ui.widgets.fold import Fold
from workbench.ui.widgets.tables import Table
from workbench.ui.widgets.text import ElidedLabel, Label, menu_text, tooltip
from workbench.ui.widgets.token_bar import TokenBar

pytestmark = pytest.mark.usefixtures("workspace")
MARKUP = '<b>bold</b> & <img src="x">'


def test_peoples_text_is_never_markup():
    assert Label(MARKUP).sizeHint().width() > 3 * Label("bold").sizeHint().width()
    shown = QTextDocument()
    shown.setHtml(tooltip(MARKUP))
    assert shown.toPlainText() == MARKUP
    assert QAction(menu_text("Q&A\tnow")).iconText() == "Q&A now"


def test_a_long_line_never_widens_the_window():
    label = ElidedLabel("word " * 500)
    assert label.minimumSizeHint().width() == 0
    assert "word word" in label.toolTip()


def test_the_token_bar_shows_even_a_tiny_part_and_names_each():
    bar = TokenBar()
    bar.resize(400, 40)
    bar.set_usage(Usage(input=100_001, read=25_000, write=75_000))
    image = bar.grab().toImage()
    assert [image.pixelColor(x, 7) for x in (90, 110, 397)] == [theme().read, theme().written, theme().uncached]
    assert bar.accessibleName() == "Read ≈25,000, Written ≈75,000, Uncached ≈1"
    bar.set_usage(Usage(input=10), estimated=False)
    assert bar.accessibleName() == "Read unknown, Written unknown, Uncached 10"


@pytest.mark.parametrize(("pressed", "answer"), [("Save", "Save"), ("Discard", "Discard"), ("Cancel", None)])
def test_choose_gives_the_button_that_was_pressed(dialogs, pressed, answer):
    dialogs.answers = [pressed]
    assert choose(None, "Title", "Text", ["Save", "Discard"]) == answer


def test_ask_text_gives_what_was_typed(dialogs):
    dialogs.answers = [lambda dialog: (dialog.findChild(QLineEdit).setText("이름"), dialog.accept())]
    assert ask_text(None, "Title", "Name") == "이름"
    assert ask_text(None, "Title", "Name") is None


def test_the_viewer_copies_every_character(dialogs):
    text = "a\r\nb\u00a0c" * 60_000
    dialogs.answers = ["Copy"]
    show_text(None, "Bytes", text)
    assert QApplication.clipboard().text() == text
    assert "Copy takes all 360,000" in dialogs.seen[0]
    QApplication.clipboard().clear()


@pytest.mark.parametrize(("tabs", "confirmed"), [(0, True), (1, False)])
def test_enter_presses_the_button_that_has_the_focus(dialogs, qtbot, tabs, confirmed):
    def by_keyboard(dialog):
        dialog.show()
        for key in [Qt.Key.Key_Tab] * tabs + [Qt.Key.Key_Return]:
            qtbot.keyClick(dialog.focusWidget(), key)

    dialogs.answers = [by_keyboard]
    assert confirm(None, "Send?", "It costs money.", "Send") is confirmed


@pytest.mark.parametrize("in_field", [False, True])
@pytest.mark.parametrize(("modifier", "repeated"), [(Qt.ControlModifier, False), (Qt.NoModifier, True)])
def test_the_key_that_opened_a_dialog_does_not_answer_it(dialogs, modifier, repeated, in_field):
    def hold_enter(dialog):
        dialog.show()
        event = QKeyEvent(QKeyEvent.Type.KeyPress, Qt.Key.Key_Return, modifier, autorep=repeated)
        QApplication.sendEvent(dialog.focusWidget(), event)

    dialogs.answers = [hold_enter]
    assert not (ask_text(None, "Name", "A name", "x") if in_field else confirm(None, "Send?", "It costs.", "Send"))


@pytest.mark.parametrize("words", [12, 150])
def test_a_dialog_is_as_tall_as_its_text(qtbot, words):
    dialog = Dialog(None, "Title", "word " * words)
    qtbot.addWidget(dialog)
    dialog.show()
    assert dialog.height() == dialog.layout().totalHeightForWidth(dialog.width())


def test_a_fold_remembers_the_users_choice_but_not_a_reveal(qtbot):
    def fold():
        made = Fold("Details", Label("inside"), Settings(), "details")
        qtbot.addWidget(made)
        return made

    first = fold()
    first.reveal(True)
    assert (first.is_open, fold().is_open) == (True, False)
    first.reveal(False)
    qtbot.mouseClick(first.button, Qt.MouseButton.LeftButton)
    assert (first.is_open, fold().is_open) == (True, True)


def test_a_table_sorts_by_its_figures_with_unknown_ones_last(qtbot):
    table = Table("Models", ("Model", "A month"), stretch=[0], figures=[1])
    qtbot.addWidget(table)
    table.make_sortable()
    table.show()
    costs = ["≈$1,240", "unknown", "≈$0.01", "≈$88.50", "under $0.01", "−$3"]
    for position, cost in enumerate(costs):
        table.set_row(position, ("model", cost))

    def shown():
        return [table.item(row, 1).text() for row in sorted(range(table.rowCount()), key=table.visualRow)]

    def click():
        header = table.horizontalHeader()
        point = QPoint(header.sectionViewportPosition(1) + 15, 10)
        qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=point)
        return shown()

    assert click() == ["−$3", "under $0.01", "≈$0.01", "≈$88.50", "≈$1,240", "unknown"]
    assert click() == ["≈$1,240", "≈$88.50", "≈$0.01", "under $0.01", "−$3", "unknown"]
    table.set_row(6, ("late", "≈$900"))
    qtbot.waitUntil(lambda: shown()[1] == "≈$900")
    assert click() == [*costs, "≈$900"]
    for position in range(7):
        table.set_sort_key(position, 1, -position)
    assert click() == ["≈$900", *reversed(costs)]


def test_a_table_sorts_cents_below_dollars(qtbot):
    qtbot.addWidget(table := Table("Runs", ("Cost",), stretch=[0], figures=[0]))
    table.make_sortable()
    table.show()
    for position, cost in enumerate(("$1.20", "34¢")):
        table.set_row(position, (cost,))
    qtbot.mouseClick(table.horizontalHeader().viewport(), Qt.MouseButton.LeftButton, pos=QPoint(15, 10))
    assert table.visualRow(1) == 0


def test_tiles_fit_a_width_that_changed_while_they_were_hidden(qtbot):
    tiles = [StatTile("Cost", "$6,543.21") for _ in range(4)]
    pages = stack(QWidget(), TileRow(tiles, spare=tiles[2:]))
    qtbot.addWidget(pages)
    pages.show()
    for width, fitting in ((900, 4), (3 * tiles[0].sizeHint().width() + 30, 3), (900, 4)):
        pages.setCurrentIndex(0)
        pages.resize(width, 100)
        pages.setCurrentIndex(1)
        qtbot.wait(1)
        assert [tile.value.width() >= tile.value.sizeHint().width() for tile in tiles if tile.isVisible()] == [
            True
        ] * fitting
