"""The parts that every view is built from. Text given to any of them stays plain text."""

from workbench.ui.widgets.containers import Callout, Card, EmptyState, StatTile, ViewFrame, clear, column, row
from workbench.ui.widgets.controls import Button, ComboBox, Segmented, action, fill_menu, style_table
from workbench.ui.widgets.dialogs import (
    Dialog,
    ask_text,
    choose,
    choose_files,
    choose_save_path,
    confirm,
    show_error,
    show_message,
    show_text,
)
from workbench.ui.widgets.text import ElidedLabel, Heading, Label, Pill, Tone, menu_text, tooltip
from workbench.ui.widgets.token_bar import TokenBar, paint_token_bar

__all__ = [
    "Button",
    "Callout",
    "Card",
    "ComboBox",
    "Dialog",
    "ElidedLabel",
    "EmptyState",
    "Heading",
    "Label",
    "Pill",
    "Segmented",
    "StatTile",
    "TokenBar",
    "Tone",
    "ViewFrame",
    "action",
    "ask_text",
    "choose",
    "choose_files",
    "choose_save_path",
    "clear",
    "column",
    "confirm",
    "fill_menu",
    "menu_text",
    "paint_token_bar",
    "row",
    "show_error",
    "show_message",
    "show_text",
    "style_table",
    "tooltip",
]
