import pytest
from PySide6.QtCore import Qt, qInstallMessageHandler
from PySide6.QtGui import QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from workbench.ui.theme import DARK, LIGHT, apply_theme, theme, theme_events, ui_font
from workbench.ui.widgets.containers import CardFrame
from workbench.ui.widgets.text import Label

BACKGROUNDS = ("window", "surface", "sidebar", "subtle", "accent_soft")
TEXTS = ("text", "muted", "accent", "read_text", "written_text", "danger", "variable")
SYNTAX = ("syntax_key", "syntax_string", "syntax_literal", "syntax_heading", "syntax_punctuation")
MARKS = ("selection", "removed_line", "removed_mark", "added_line", "added_mark", "found")
TEXT_ON_BACKGROUND = [
    *((text, background) for text in TEXTS for background in BACKGROUNDS),
    *((text, "surface") for text in SYNTAX),
    *(("text", mark) for mark in MARKS),
    ("on_accent", "accent"),
    ("on_accent", "accent_hover"),
    ("read_text", "read_soft"),
    ("written_text", "written_soft"),
    ("danger", "danger_soft"),
    ("variable", "variable_soft"),
]


def luminance(colour):
    """As WCAG 2 defines it."""
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in colour.getRgbF()[:3]]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(first, second):
    darker, lighter = sorted(map(luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("colours", [LIGHT, DARK], ids=["light", "dark"])
def test_all_text_meets_wcag_aa(colours):
    ratios = {pair: contrast(*(getattr(colours, name) for name in pair)) for pair in TEXT_ON_BACKGROUND}
    assert {pair: ratio for pair, ratio in ratios.items() if ratio < 4.5} == {}


def test_switching_repaints_what_is_on_show(workspace, qtbot):
    card = CardFrame(Label("text"))
    qtbot.addWidget(card)
    complaints = []
    previous = qInstallMessageHandler(lambda kind, context, message: complaints.append(message))
    try:
        for choice, colours in (("dark", DARK), ("light", LIGHT)):
            with qtbot.waitSignal(theme_events().changed):
                apply_theme(choice)
            assert card.grab().toImage().pixelColor(6, 12) == colours.surface
            assert QApplication.palette().color(QPalette.ColorRole.Text) == colours.text
    finally:
        qInstallMessageHandler(previous)
    assert complaints == []


def test_it_follows_the_system_until_a_theme_is_chosen(workspace, monkeypatch):
    hints = QApplication.styleHints()
    apply_theme("system")
    monkeypatch.setattr(type(hints), "colorScheme", lambda hints: Qt.ColorScheme.Dark)
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert theme() is DARK
    apply_theme("light")
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert theme() is LIGHT


def test_the_font_stays_whatever_the_desktop_later_reports(workspace, monkeypatch):
    before = ui_font().families()
    monkeypatch.setattr(QFontDatabase, "systemFont", lambda kind: QFont("monospace"))
    assert ui_font().families() == before
    QApplication.setFont(QFont("monospace"), "QLabel")
    apply_theme("dark")
    assert QApplication.font("QLabel").families() == before


def test_labels_draw_no_arrow_in_place_of_the_end_of_a_comment(qapp):
    assert ui_font().isFeatureSet(QFont.Tag("calt")) and not ui_font().featureValue(QFont.Tag("calt"))
