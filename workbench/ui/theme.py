"""This module holds the colours, the fonts and the style sheet of the light and dark themes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from string import Template
from typing import cast

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from workbench.core.resources import resource

_SCHEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_BODY_PIXELS = 13
# Qt reports these families when no desktop has chosen a font.
_STAND_IN_FAMILIES = ("Sans", "Sans Serif", "DejaVu Sans")
_SANS = ["Inter", "Noto Sans", "Cantarell", "Liberation Sans"]
_MONO = ["JetBrains Mono", "Cascadia Mono", "Menlo", "Consolas", "DejaVu Sans Mono"]


class _Colour:
    """This attribute of `Theme` gives its light or its dark value, depending on the theme that is asked."""

    def __init__(self, light: str, dark: str) -> None:
        self._light, self._dark = QColor(light), QColor(dark)

    def __get__(self, theme: "Theme", owner: type) -> QColor:
        return self._dark if theme.dark else self._light


@dataclass(frozen=True)
class Theme:
    """A colour that ends in `_soft` is a background for its namesake, and one that ends in `_text` is for text."""

    dark: bool

    window = _Colour("#f4f5f7", "#14161b")
    """This lies behind cards."""
    surface = _Colour("#ffffff", "#1d2027")
    """This fills cards, panels, fields and menus."""
    sidebar = _Colour("#fafbfc", "#181b21")
    subtle = _Colour("#eceef3", "#2a2e38")
    """This fills hovered rows and neutral pills."""
    border = _Colour("#e0e3e9", "#2e333e")
    border_strong = _Colour("#c8cdd7", "#464d5c")
    """This outlines controls."""
    text = _Colour("#1b2130", "#e7e9ef")
    muted = _Colour("#5b6475", "#a0a8b8")
    disabled = _Colour("#9aa1af", "#687083")

    accent = _Colour("#3355d6", "#8ca6ff")
    accent_hover = _Colour("#2745bb", "#a6baff")
    accent_soft = _Colour("#e4eafb", "#28314f")
    on_accent = _Colour("#ffffff", "#10142a")
    selection = _Colour("#c9d6fb", "#37477c")
    """This lies behind selected text."""

    read = _Colour("#1a8a68", "#35b58c")
    read_text = _Colour("#0f7254", "#55d0a6")
    read_soft = _Colour("#dff3ec", "#17362f")
    written = _Colour("#e29a00", "#e9ab2e")
    written_text = _Colour("#865700", "#f0bc55")
    written_soft = _Colour("#fcf0d4", "#3b3019")
    uncached = _Colour("#a6aebc", "#6b7385")
    danger = _Colour("#ba3226", "#ff8d82")
    danger_soft = _Colour("#fce6e3", "#422426")
    variable = _Colour("#a0247f", "#f09ad8")
    variable_soft = _Colour("#f8e3f1", "#402640")

    removed_line = _Colour("#fef1ef", "#2f2227")
    removed_mark = _Colour("#fbcbc4", "#69302f")
    added_line = _Colour("#ecf8f2", "#1b2c2b")
    added_mark = _Colour("#b6e8d1", "#1f5343")
    found = _Colour("#ffe58a", "#5e4c12")
    """This lies behind search matches."""

    syntax_key = _Colour("#2a4fc4", "#94b3ff")
    syntax_string = _Colour("#0f7254", "#83d6b0")
    syntax_literal = _Colour("#9a4c00", "#f2b478")
    syntax_heading = _Colour("#7a3bc4", "#c9a6ff")
    syntax_punctuation = _Colour("#636c7d", "#939cad")

    def names(self) -> dict[str, str]:
        """Returns each colour as `#rrggbb`, for the style sheet."""
        return {name: getattr(self, name).name() for name, each in vars(Theme).items() if isinstance(each, _Colour)}


LIGHT, DARK = Theme(dark=False), Theme(dark=True)


class ThemeEvents(QObject):
    changed = Signal()
    """Widgets that read `theme()` as they paint need not listen: they are repainted."""

    def __init__(self) -> None:
        super().__init__()
        self.choice = "system"
        self.theme: Theme | None = None
        self.holds_style_sheet = False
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
        _set_style_sheet("" if self.holds_style_sheet else _style_sheet(wanted))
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


@contextmanager
def first_theme(choice: str) -> Iterator[None]:
    """Applies a theme around the building of the first window, and its style sheet only at the end.

    Under a style sheet, Qt styles a widget and all that is in it again each time that it gets another parent.
    """
    events = theme_events()
    events.holds_style_sheet = events.theme is None
    apply_theme(choice)
    try:
        yield
    finally:
        if events.holds_style_sheet:
            events.holds_style_sheet = False
            _set_style_sheet(_style_sheet(theme()))


def _set_style_sheet(sheet: str) -> None:
    app = cast(QApplication, QApplication.instance())
    app.setStyleSheet(sheet)
    # The font is set last, because a new style sheet gives widgets the desktop's own font again.
    app.setFont(ui_font())


def ui_font(pixels: int = _BODY_PIXELS, bold: bool = False) -> QFont:
    font = QFont(_desktop_font())
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Some fonts draw `-->` as an arrow, and labels quote text that the user has to type.
    font.setFeature(QFont.Tag("calt"), 0)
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
    return resource("icons", name).as_posix()


@cache
def _desktop_font() -> QFont:
    """Asks for the desktop's font only once, because Qt gives the fixed-width one after GNOME changes its theme."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    if font.family() in _STAND_IN_FAMILIES:
        font.setFamilies([*_SANS, font.family()])
    return font


def _style_sheet(colours: Theme) -> str:
    template = Template(resource("style.qss").read_text(encoding="utf-8"))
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
