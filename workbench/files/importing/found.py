"""A body on its way out of whatever it came in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from workbench.core.tree import Json, JsonObject


@dataclass(frozen=True)
class Found:
    value: Json
    source: bytes | None = None
    """The bytes that spell the value. None where they hold more than the body, as the rest may be a credential."""
    url: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    model: str | None = None
    cached_content: JsonObject | None = None
    notices: tuple[str, ...] = ()

    def noting(self, notice: str) -> "Found":
        return replace(self, notices=(*self.notices, notice))


class PlainPrompt(str):
    """Text that is the prompt itself, and not a spelling of something else."""
