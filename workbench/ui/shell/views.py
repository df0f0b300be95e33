"""The four views, imported only when they are first shown."""

from importlib import import_module

from workbench.ui.view import View
from workbench.ui.workspace import Workspace

VIEW_NAMES = ("design", "compare", "probe", "traffic")


def build_view(name: str, workspace: Workspace) -> View:
    view_class: type[View] = getattr(import_module(f"workbench.ui.{name}.view"), f"{name.capitalize()}View")
    return view_class(workspace)
