"""The cache reads a request as a row of blocks, in the order tools, system, messages."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, StrEnum, auto
from functools import cached_property
from itertools import accumulate, chain, compress, count, pairwise
from operator import attrgetter, is_not
from typing import NamedTuple

from workbench.core.request import Request
from workbench.core.tree import Json, JsonPath

# Copying from a similar outline pays only if there are many groups, and few of them differ.
_MANY_GROUPS, _FEW_CHANGES = 32, 8


class Section(IntEnum):
    TOOLS = 0
    SYSTEM = 1
    MESSAGES = 2

    @property
    def label(self) -> str:
        return self.name.capitalize()


class Role(StrEnum):
    SYSTEM = "system"
    """Developer messages and tool definitions have this role too."""
    USER = "user"
    """Tool results have this role too, whichever the dialect gives them."""
    ASSISTANT = "assistant"


class Kind(StrEnum):
    TOOL = "tool"
    TEXT = "text"
    IMAGE = "image"
    DOCUMENT = "document"
    TOOL_CALL = "tool call"
    TOOL_RESULT = "tool result"
    THINKING = "thinking"
    OTHER = "other"


class FieldKind(Enum):
    TEXT = auto()
    """The field is a string that the model reads."""
    JSON = auto()
    """The field is a schema or a tool's input. It is rendered as written, so its key order matters."""
    LABEL = auto()
    """The field is a type, role, id or flag."""
    SEALED = auto()
    """The field is a signature or encrypted reasoning."""
    IMAGE = auto()
    """The field gives an image as base64, a data URL, a URL or a file id."""
    FILE = auto()
    """The field gives a document, audio or video in one of the same ways."""


class Field(NamedTuple):
    """A field is one value of a block that the cache sees."""

    name: str
    """Equivalent spellings share a name: a bare string and a text part both give `text`."""
    path: JsonPath
    """The path starts at the block's group: see `Outline.group_path`."""
    value: Json
    form: FieldKind


class Marker(NamedTuple):
    """A marker is a breakpoint as the body spells it."""

    key: str
    """The key is `cache_control`, `prompt_cache_breakpoint` or `cachePoint`."""
    path: JsonPath
    """The path starts at the block's group."""
    ttl: Json


def starts_message(section: Section, inner: JsonPath) -> bool:
    """Says whether a block at this place in its group is a whole message or the first part of one."""
    return section is not Section.TOOLS and inner[-1:] in ((), (0,), ("content",))


class Block(NamedTuple):
    """A block holds no position, so one that moves or repeats is read, hashed and counted only once."""

    section: Section
    role: Role
    kind: Kind
    value: Json
    """The native element is a tool, a part, a bare string or a whole item."""
    inner: JsonPath
    """This path leads from the block's group to `value`."""
    fields: tuple[Field, ...]
    digest: int
    """Blocks that the cache cannot tell apart have the same digest. It is valid only in this process."""
    memo_key: int
    """What is worked out from one block, such as its tokens, is remembered under this key.

    The digest would not do: blocks with equal digests can differ in their kind, in the forms of their fields, and in
    whether they start a message.
    """
    text: str | None = None
    """People edit this prose: a text part, a tool's description or a tool result's one string."""
    text_path: JsonPath = ()
    """The path starts at the block's group."""
    name: str = ""
    """A tool or a call has the tool's name, and any other block has its native type."""
    call_id: str = ""
    """The id pairs a tool call with its result."""
    markers: tuple[Marker, ...] = ()
    ordinary: bool = False
    """A turn's text, tool call or result is ordinary unless it shows an image, cites or names a deferred tool."""

    @property
    def is_question(self) -> bool:
        """Says whether the user wrote it, as opposed to a tool."""
        return self.role is Role.USER and bool(self.fields) and self.kind is not Kind.TOOL_RESULT


class BlockPlace(NamedTuple):
    """A block's place is what people need to find it, without the request at hand."""

    section: Section
    number: int | None
    """It counts the tools, the system blocks or the messages from 1. It is None for a lone system block."""
    tool: str = ""
    """This is the name of the tool that the block defines."""


class Group(NamedTuple):
    """A group is a native container of blocks: the tools, the system prompt, or one message."""

    value: Json
    section: Section
    blocks: tuple[Block, ...]


@dataclass(frozen=True, eq=False)
class Outline:
    """An outline is a request with its blocks. `workbench.dialects.split.split` makes one."""

    request: Request
    groups: Sequence[Group]
    head_paths: tuple[JsonPath, ...]
    """The first groups are at these paths. The others are the elements of the list at `messages_path`."""
    messages_path: JsonPath

    @cached_property
    def blocks(self) -> list[Block]:
        return list(chain.from_iterable([group.blocks for group in self.groups]))

    @cached_property
    def group_starts(self) -> list[int]:
        """Returns the index of each group's first block, and then the number of blocks."""
        return [0, *accumulate([len(group.blocks) for group in self.groups])]

    @cached_property
    def digests(self) -> list[int]:
        return [block.digest for block in self.blocks]

    @cached_property
    def memo_keys(self) -> list[int]:
        return [block.memo_key for block in self.blocks]

    @cached_property
    def notable(self) -> Sequence[int]:
        """Returns the blocks that are marked or not ordinary. A provider's special rules can apply only to these."""
        return _notable(self.blocks, 0)

    @cached_property
    def known(self) -> Mapping[int, Group]:
        """Returns the groups by the identity of their native value, for `split` to reuse."""
        return {id(group.value): group for group in self.groups}

    def copy_from(self, similar: "Outline") -> None:
        """Fills in the lists above from an outline that has mostly the same groups in the same places.

        The calls of a long conversation differ in a few messages, and a pass over all the others would be most of the
        time that a replay takes. The lists are the same as if they had been worked out.
        """
        kept, changed = min(len(self.groups), len(similar.groups)), list[int]()
        for at in compress(count(), map(is_not, self.groups, similar.groups)):
            if len(changed) == _FEW_CHANGES or len(self.groups[at].blocks) != len(similar.groups[at].blocks):
                kept = at
                break
            changed.append(at)
        if kept < _MANY_GROUPS:
            return
        starts, end = similar.group_starts[:kept], similar.group_starts[kept]
        starts += accumulate([len(group.blocks) for group in self.groups[kept:]], initial=end)
        blocks, digests, keys = similar.blocks[:end], similar.digests[:end], similar.memo_keys[:end]
        notable = {index for index in similar.notable if index < end}
        for at in chain(changed, range(kept, len(self.groups))):
            new, span = self.groups[at].blocks, slice(starts[at], starts[at + 1])
            blocks[span], digests[span] = new, [block.digest for block in new]
            keys[span] = [block.memo_key for block in new]
            notable.difference_update(range(span.start, span.stop))
            notable.update(_notable(new, span.start))
        vars(self).update(blocks=blocks, group_starts=starts, digests=digests, memo_keys=keys, notable=sorted(notable))

    def group_index(self, index: int) -> int:
        return bisect_right(self.group_starts, index) - 1

    def siblings(self, index: int) -> range:
        """Returns the blocks that share a group with this one, itself included."""
        group = self.group_index(index)
        return range(self.group_starts[group], self.group_starts[group + 1])

    def group_path(self, index: int) -> JsonPath:
        """Returns the path from the body to the group of the block at `index`."""
        group, heads = self.group_index(index), len(self.head_paths)
        return self.head_paths[group] if group < heads else (*self.messages_path, group - heads)

    def path(self, index: int) -> JsonPath:
        return self.group_path(index) + self.blocks[index].inner

    def place(self, index: int) -> BlockPlace:
        block = self.blocks[index]
        if block.section is Section.MESSAGES:
            return BlockPlace(block.section, max(0, self.group_index(index) - len(self.head_paths)) + 1)
        section = self.section(block.section)
        if block.section is Section.TOOLS:
            return BlockPlace(block.section, index - section.start + 1, block.name)
        return BlockPlace(block.section, index - section.start + 1 if len(section) > 1 else None)

    def text_path(self, index: int) -> JsonPath:
        return self.group_path(index) + self.blocks[index].text_path

    def section(self, section: Section) -> range:
        return self._sections[section]

    @cached_property
    def _sections(self) -> Sequence[range]:
        starts = [bisect_left(self.blocks, section, key=attrgetter("section")) for section in Section]
        return [range(start, stop) for start, stop in pairwise([*starts, len(self.blocks)])]

    @cached_property
    def final_turn(self) -> range:
        """Returns the user blocks that end the request, with any system notes among them.

        The range is empty if the request ends with an assistant's block.
        """
        messages = self.section(Section.MESSAGES)
        start = messages.stop
        while start > messages.start and self.blocks[start - 1].role is not Role.ASSISTANT:
            start -= 1
        return range(start, messages.stop)


def _notable(blocks: Sequence[Block], first: int) -> list[int]:
    return [index for index, block in enumerate(blocks, first) if block.markers or not block.ordinary]
