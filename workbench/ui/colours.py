"""Every colour of the window, light and dark."""

from dataclasses import dataclass, fields

from PySide6.QtGui import QColor


@dataclass(frozen=True)
class Theme:
    """A `_soft` colour is a background for its namesake. Text takes `_text` where there is one."""

    dark: bool

    window: QColor
    """Behind cards."""
    surface: QColor
    """Cards, panels, fields and menus."""
    sidebar: QColor
    subtle: QColor
    """Hovered rows and neutral pills."""
    border: QColor
    border_strong: QColor
    """The outline of controls."""
    text: QColor
    muted: QColor
    disabled: QColor

    accent: QColor
    accent_hover: QColor
    accent_soft: QColor
    on_accent: QColor
    selection: QColor
    """Behind selected text."""

    read: QColor
    read_text: QColor
    read_soft: QColor
    written: QColor
    written_text: QColor
    written_soft: QColor
    uncached: QColor
    danger: QColor
    danger_soft: QColor
    variable: QColor
    variable_soft: QColor

    removed_line: QColor
    removed_mark: QColor
    added_line: QColor
    added_mark: QColor
    found: QColor
    """Behind search matches."""

    syntax_key: QColor
    syntax_string: QColor
    syntax_number: QColor
    syntax_keyword: QColor
    syntax_comment: QColor

    def names(self) -> dict[str, str]:
        """As `#rrggbb`, for style sheets."""
        return {field.name: getattr(self, field.name).name() for field in fields(self) if field.name != "dark"}


_LIGHT_AND_DARK = {
    "window": ("#f4f5f7", "#14161b"),
    "surface": ("#ffffff", "#1d2027"),
    "sidebar": ("#fafbfc", "#181b21"),
    "subtle": ("#eceef3", "#2a2e38"),
    "border": ("#e0e3e9", "#2e333e"),
    "border_strong": ("#c8cdd7", "#464d5c"),
    "text": ("#1b2130", "#e7e9ef"),
    "muted": ("#5b6475", "#a0a8b8"),
    "disabled": ("#9aa1af", "#687083"),
    "accent": ("#3355d6", "#8ca6ff"),
    "accent_hover": ("#2745bb", "#a6baff"),
    "accent_soft": ("#e4eafb", "#28314f"),
    "on_accent": ("#ffffff", "#10142a"),
    "selection": ("#c9d6fb", "#37477c"),
    "read": ("#1a8a68", "#35b58c"),
    "read_text": ("#0f7254", "#55d0a6"),
    "read_soft": ("#dff3ec", "#17362f"),
    "written": ("#e29a00", "#e9ab2e"),
    "written_text": ("#865700", "#f0bc55"),
    "written_soft": ("#fcf0d4", "#3b3019"),
    "uncached": ("#a6aebc", "#6b7385"),
    "danger": ("#ba3226", "#ff8d82"),
    "danger_soft": ("#fce6e3", "#422426"),
    "variable": ("#a0247f", "#f09ad8"),
    "variable_soft": ("#f8e3f1", "#402640"),
    "removed_line": ("#fef1ef", "#2f2227"),
    "removed_mark": ("#fbcbc4", "#69302f"),
    "added_line": ("#ecf8f2", "#1b2c2b"),
    "added_mark": ("#b6e8d1", "#1f5343"),
    "found": ("#ffe58a", "#5e4c12"),
    "syntax_key": ("#2a4fc4", "#94b3ff"),
    "syntax_string": ("#0f7254", "#83d6b0"),
    "syntax_number": ("#9a4c00", "#f2b478"),
    "syntax_keyword": ("#7a3bc4", "#c9a6ff"),
    "syntax_comment": ("#636c7d", "#939cad"),
}
LIGHT = Theme(dark=False, **{name: QColor(light) for name, (light, _) in _LIGHT_AND_DARK.items()})
DARK = Theme(dark=True, **{name: QColor(dark) for name, (_, dark) in _LIGHT_AND_DARK.items()})
