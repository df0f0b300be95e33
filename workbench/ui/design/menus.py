"""Menus whose entries depend on the layout."""

from collections.abc import Callable

from PySide6.QtWidgets import QMenu, QWidget

from workbench.ui.widgets import Button, action, menu_text


def live_menu(title: str, parent: QWidget, fill: Callable[[QMenu], object]) -> QMenu:
    """Filled afresh each time that it opens."""
    menu = QMenu(title, parent)

    def refill() -> None:
        menu.clear()
        fill(menu)

    menu.aboutToShow.connect(refill)
    return menu


def add_choice(menu: QMenu, text: str, chosen: bool, run: Callable[[], object]) -> None:
    choice = action(menu, menu_text(text), run)
    choice.setCheckable(True)
    choice.setChecked(chosen)
    menu.addAction(choice)


def menu_button(text: str, menu: QMenu, flat: bool = False) -> Button:
    button = Button(text, flat=flat)
    button.setMenu(menu)
    return button
