"""The theme in force, its fonts, and the one style sheet."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import cast

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from workbench.ui.colours import DARK, LIGHT, Theme

__all__ = ["Theme", "apply_theme", "icon_path", "mono_font", "theme", "theme_events", "ui_font"]

_SCHEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_BODY_PIXELS = 13
# What Qt reports when no desktop has chosen a font.
_STAND_IN_FAMILIES = ("Sans", "Sans Serif", "DejaVu Sans")
_SANS = ["Inter", "Noto Sans", "Cantarell", "Liberation Sans"]
_MONO = ["JetBrains Mono", "Cascadia Mono", "Menlo", "Consolas", "DejaVu Sans Mono"]


class ThemeEvents(QObject):
    changed = Signal()
    """Widgets that read `theme()` as they paint need not listen: they are repainted."""

    def __init__(self) -> None:
        super().__init__()
        self.choice = "system"
        self.theme: Theme | None = None
        QApplication.styleHints().colorSchemeChanged.connect(self.refresh)

    def refresh(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark
        wanted = DARK if self.choice == "dark" or (self.choice == "system" and system_is_dark) else LIGHT
        if wanted is self.theme:
            return
        app = cast(QApplication, QApplication.instance())
        if self.theme is None:
            app.setStyle("Fusion")
        self.theme = wanted
        app.setPalette(_palette(wanted))
        app.setStyleSheet(_style_sheet(wanted))
        # Last, as a new style sheet gives each class of widget the desktop's own font again, in another size.
        app.setFont(ui_font())
        self.changed.emit()


@cache
def theme_events() -> ThemeEvents:
    return ThemeEvents()


def theme() -> Theme:
    return theme_events().theme or LIGHT


def apply_theme(choice: str = "system") -> None:
    """Styles the whole application: `system`, `light` or `dark`."""
    events = theme_events()
    events.choice = choice
    # This also asks the platform for title bars and file dialogs to match.
    QApplication.styleHints().setColorScheme(_SCHEMES[choice])
    events.refresh()


def ui_font(pixels: int = _BODY_PIXELS, bold: bool = False) -> QFont:
    font = QFont(_desktop_font())
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def mono_font(pixels: int = 12) -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setFamilies([*_MONO, font.family()])
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPixelSize(pixels)
    # A ligature would draw two characters as one, in a tool for telling characters apart.
    for feature in ("calt", "liga"):
        font.setFeature(QFont.Tag(feature), 0)
    return font


def icon_path(name: str) -> str:
    return Path(str(files("workbench.resources") / "icons" / name)).as_posix()


@cache
def _desktop_font() -> QFont:
    """Asked once: after GNOME has changed its theme, Qt answers with the fixed-width font."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    if font.family() in _STAND_IN_FAMILIES:
        font.setFamilies([*_SANS, font.family()])
    return font


def _style_sheet(colours: Theme) -> str:
    template = Template((files("workbench.resources") / "style.qss").read_text(encoding="utf-8"))
    return template.substitute(colours.names(), icons=icon_path(""), shade="dark" if colours.dark else "light")


def _palette(colours: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(colours.surface, colours.window)
    texts = (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)
    for roles, colour in (
        (texts, colours.text),
        ((role.Base, role.ToolTipBase), colours.surface),
        ((role.AlternateBase,), colours.sidebar),
        ((role.Highlight,), colours.selection),
        ((role.Accent, role.Link, role.LinkVisited), colours.accent),
        ((role.PlaceholderText,), colours.muted),
        ((role.Mid, role.Dark), colours.border_strong),
    ):
        for each in roles:
            palette.setColor(each, colour)
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, colours.disabled)
    return palette
