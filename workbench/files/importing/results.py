"""What opening something can turn out to be."""

from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.core.layout import Layout
from workbench.core.request import Dialect


@dataclass(frozen=True)
class Choices:
    """What the user says that a body does not."""

    model: str | None = None
    provider: str | None = None
    dialect: Dialect | None = None


@dataclass(frozen=True)
class Opened:
    name: str
    layout: Layout
    is_layout: bool = False
    """A layout file. Otherwise an import, which saving must not replace."""
    notices: tuple[str, ...] = ()
    """Sentences on what was assumed or left out."""
    dialect_assumed: bool = False
    """The body fits several dialects: open it again with `dialect` to choose another."""


class IsALog(WorkbenchError):
    """Many calls, for Traffic."""


class IsAResponse(WorkbenchError):
    """A provider's reply. The message gives its usage and cost."""
