"""The built-in examples are ordinary layout files."""

from typing import NamedTuple

from workbench.core.layout import Layout
from workbench.core.resources import resource
from workbench.files.layout_file import SUFFIX, load_layout


class Example(NamedTuple):
    id: str
    title: str
    summary: str
    earlier_id: str | None = None
    """If the example is a pair, this names the request that went before, which is A in Compare."""

    def load(self) -> Layout:
        return _load(self.id)

    def load_earlier(self) -> Layout | None:
        return _load(self.earlier_id) if self.earlier_id else None


def examples() -> tuple[Example, ...]:
    """Returns the examples. The first is shown at start-up."""
    return (
        Example("clock", "Clock in the system prompt", "One line ahead of the manual changes on every call."),
        Example("changing-marker", "Marker on a changing block", "Every call writes an entry that none can read."),
        Example("tools-reordered", "Tools reordered", "The same six tools, in another order.", "tools-before"),
        Example("agent-loop", "Long agent loop", "Only the system prompt is cached, while the history grows."),
        Example("instructions", "OpenAI 5.6 instructions", "Fixed instructions have no breakpoint of their own."),
        Example("korean-manual", "한국어 매뉴얼 Q&A", "A healthy layout: a cached manual, then the question."),
    )


def _load(name: str) -> Layout:
    return load_layout(resource("examples", f"{name}{SUFFIX}").read_bytes())
