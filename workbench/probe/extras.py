"""The packages that only some endpoints need."""

from importlib.util import find_spec

from workbench.core.errors import WorkbenchError


def require_extra(module: str, extra: str, purpose: str) -> None:
    try:
        installed = find_spec(module) is not None
    except ModuleNotFoundError:
        installed = False
    if not installed:
        raise WorkbenchError(f"{purpose} needs the {extra} extra: pip install 'prompt-workbench[{extra}]'")
