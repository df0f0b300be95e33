"""A usage holds a call's token counts in one convention, whatever the provider's own."""

from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import NamedTuple

from workbench.core.frozen import frozen
from workbench.core.tree import Json


@frozen
class Usage:
    """A count of None was not reported, which is not the same as zero."""

    input: int | None = None
    """The input is the whole prompt, reads and writes included."""
    read: int | None = None
    write: int | None = None
    output: int | None = None
    """Reasoning is billed as output, so it is included."""
    write_long: int | None = None
    """This part of `write` has the long lifetime."""
    extra_input: int = 0
    """These tokens are billed as input but lie outside the prompt, like Gemini's tool use."""
    tier: str | None = None
    """The reply names this service tier, such as `batch`, `flex` or `priority`."""
    raw: Json = field(default=None, compare=False, repr=False)
    tool_uses: Mapping[str, int] = field(default_factory=dict, hash=False)
    """The provider ran each of its own tools that has a fee, such as `web_search`, this many times."""
    sub_calls: "tuple[SubCall, ...]" = ()
    """The counts above leave these out. `billed` adds them."""
    bill: float | None = None
    """The provider says that it charged this many dollars."""
    prompt_size: int | None = None
    """Where the counts add up several calls, this size of one prompt decides whether long-context prices apply."""

    @property
    def billed(self) -> "Usage":
        """These are the counts of the call and its sub-calls together."""
        if not self.sub_calls:
            return self
        whole = added([self, *(each.usage for each in self.sub_calls)])
        return replace(whole, extra_input=self.extra_input, tier=self.tier, tool_uses=self.tool_uses)

    @property
    def uncached(self) -> int | None:
        return None if self.input is None else max(0, self.input - (self.read or 0) - (self.write or 0))

    @property
    def hit_rate(self) -> float | None:
        return self.read / self.input if self.input and self.read is not None else None

    def as_json(self) -> dict[str, int | None]:
        return {"input": self.input, "read": self.read, "write": self.write, "output": self.output}


class SubCall(NamedTuple):
    """The provider ran a model once more while it answered a call, to compact, to advise or to go on after a tool."""

    usage: Usage
    model: str | None = None
    """It is None for the model of the call itself."""


def added(usages: Sequence[Usage]) -> Usage:
    """Adds up the counts. A count that none of the usages reports stays None."""
    rows = [(usage.input, usage.read, usage.write, usage.output, usage.write_long) for usage in usages]
    known = ([count for count in column if count is not None] for column in zip(*rows, strict=True))
    whole, read, write, output, write_long = [sum(counts) if counts else None for counts in known] or [None] * 5
    return Usage(whole, read, write, output, write_long)
