"""Finds the distinct prompts among calls, and the parts of each that a template writes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.core.block import Block, Group, Kind, Outline, Role, Section
from workbench.inference.families import Member, families_of
from workbench.inference.gaps import BLOCK_END
from workbench.inference.messages import STOCK_QUESTION, FittedPart, wrapper_of
from workbench.inference.template import Template, fit

# Under one system prompt, first messages with this much fixed text are the prompts of different jobs.
_JOB = 100


class Part(NamedTuple):
    """A part is the system prompt or one message."""

    text: str
    """It holds the text blocks, each followed by `BLOCK_END`."""
    frame: Hashable
    """It stands for all else: the role, and any blocks that are not text, with their places."""
    role: Role


@dataclass(frozen=True, slots=True, eq=False)
class CallParts:
    """A request as inference reads it."""

    number: int
    cache: Hashable
    """Calls with different values here, such as for two models, are never one prompt."""
    tools: Sequence[Block]
    tool_names: frozenset[str]
    system: Part
    messages: Sequence[Part]
    first_message: int
    """This is the place of `messages[0]` in the body's list, where system messages may come first."""


class PartReader:
    """Reads each message once, however many requests repeat it. It knows them by identity, as `Outlines` gives them."""

    def __init__(self) -> None:
        self._parts: dict[tuple[int, ...], tuple[Part, Sequence[Group]]] = {}
        self._messages: dict[int, Part] = {}
        self._names: dict[int, tuple[frozenset[str], Sequence[Block]]] = {}

    def read(self, number: int, outline: Outline, cache: Hashable) -> CallParts:
        groups = outline.groups
        start = next((at for at, group in enumerate(groups) if group.section is Section.MESSAGES), len(groups))
        tools = groups[0].blocks if groups and groups[0].section is Section.TOOLS else ()
        if id(tools) not in self._names:
            self._names[id(tools)] = frozenset(tool.name for tool in tools), tools
        system = self._part([group for group in groups[:start] if group.section is Section.SYSTEM])
        messages = [self._messages.get(id(group)) or self._message(group) for group in groups[start:]]
        first = max(0, start - len(outline.head_paths))
        return CallParts(number, cache, tools, self._names[id(tools)][0], system, messages, first)

    def _message(self, group: Group) -> Part:
        part = self._messages[id(group)] = self._part([group])
        return part

    def _part(self, groups: Sequence[Group]) -> Part:
        if (key := tuple(map(id, groups))) not in self._parts:
            blocks = [block for group in groups for block in group.blocks]
            role = blocks[0].role if blocks else Role.SYSTEM
            others = [(at, block.digest) for at, block in enumerate(blocks) if not is_template_text(block)]
            # The groups are kept so that their identities are not given to other objects.
            self._parts[key] = Part(joined_text(blocks), (role, *others), role), groups
        return self._parts[key][0]


def joined_text(blocks: Sequence[Block]) -> str:
    return "".join([f"{block.text}{BLOCK_END}" for block in blocks if is_template_text(block)])


def is_template_text(block: Block) -> bool:
    return block.kind is Kind.TEXT and block.text is not None and BLOCK_END not in block.text


@dataclass(frozen=True)
class InferredPrompt:
    calls: Sequence[CallParts]
    system: FittedPart
    opening: Sequence[FittedPart]
    """The template writes the first messages, such as examples or a task."""
    closing: FittedPart | None
    """The template writes the last message, as a wrapper around the question."""

    def turns(self, call: CallParts) -> range:
        """Returns the messages that are the call's own conversation."""
        return range(len(self.opening), len(call.messages) - bool(self.closing))

    def parts(self, call: CallParts) -> Iterator[tuple[FittedPart, Part]]:
        yield self.system, call.system
        yield from zip(self.opening, call.messages, strict=False)
        if self.closing:
            yield self.closing, call.messages[-1]


def infer_prompts(calls: Sequence[CallParts], tick: Callable[[], None], strict: bool = False) -> list[InferredPrompt]:
    """The calls stand in the order of time. One that fits no template is in no prompt. `families_of` takes `strict`."""
    by_cache = defaultdict[Hashable, list[CallParts]](list)
    for call in calls:
        by_cache[call.cache, call.system.frame].append(call)
    found = []
    for group in by_cache.values():
        members = [Member(call.system.text, call.tool_names) for call in group]
        families = families_of(members, tick, strict)
        family_of = {member: number for number, family in enumerate(families) for member in family.values}
        by_family = defaultdict[int | None, list[CallParts]](list)
        for call, member in zip(group, members, strict=True):
            by_family[family_of.get(member)].append(call)
        for number, (template, values) in enumerate(families):
            system = FittedPart(template, {member.text: each for member, each in values.items()})
            found += [_with_messages(job, system) for job in _jobs(by_family[number], template, tick)]
    return found


def as_one_prompt(calls: Sequence[CallParts]) -> InferredPrompt:
    """Takes a few calls to be one prompt, however little they share."""
    return _with_messages(calls, FittedPart(*fit(call.system.text for call in calls)))


def _jobs(calls: Sequence[CallParts], system: Template, tick: Callable[[], None]) -> list[Sequence[CallParts]]:
    """Parts the calls by their first message, where that holds more of the prompt than the system prompt does."""
    firsts = [Member(call.messages[0].text if call.messages else "") for call in calls]
    least = max(_JOB, system.size)
    families = families_of([each for each in firsts if len(each.text) > least], tick)
    jobs = [family.values for family in families if len(family.values) > 1 and family.template.size > least]
    job_of = {member: number for number, job in enumerate(jobs) for member in job}
    found = defaultdict[int | None, list[CallParts]](list)
    for call, first in zip(calls, firsts, strict=True):
        found[job_of.get(first)].append(call)
    return list(found.values())


def _with_messages(calls: Sequence[CallParts], system: FittedPart) -> InferredPrompt:
    lengths = {len(call.messages) for call in calls}
    shortest, grows, closing = min(lengths), len(lengths) > 1, None
    # In a chat a person answers the reply, where an agent's later calls end with the results of its tools.
    is_chat = any(len(call.messages) > shortest and call.messages[-1].text for call in calls)
    if grows and shortest:
        closing = _written_by_template([call.messages[-1] for call in calls], is_chat)
        # Conversations that all end in the same words, such as "continue", have no wrapper for that.
        closing = closing if closing and len(closing.values) > 1 else None
    opening: list[FittedPart] = []
    for at in range(shortest - bool(closing)):
        if not (part := _written_by_template([call.messages[at] for call in calls], is_chat)):
            break
        # A call that ends with a message asks it, so that message is no example, even if every user opens with it.
        if grows and at == shortest - 1 and len(part.values) == 1 and part.template.size <= STOCK_QUESTION:
            break
        opening.append(part)
    if grows and all(len(part.values) == 1 for part in opening) and _is_one_conversation(calls):
        opening = []
    if not grows and len(opening) < shortest - 1:
        closing = _written_by_template([call.messages[-1] for call in calls], is_chat=True)
    return InferredPrompt(calls, system, opening if len(calls) > 1 else [], closing)


def _is_one_conversation(calls: Sequence[CallParts]) -> bool:
    """A conversation repeats its own first messages, which does not make them a template's."""
    longest = max((call.messages for call in calls), key=len)
    return all(call.messages[:-1] == longest[: max(0, len(call.messages) - 1)] for call in calls) and all(
        len(call.messages) < len(longest) or call.messages == longest for call in calls
    )


def _written_by_template(messages: Sequence[Part], is_chat: bool) -> FittedPart | None:
    if len({message.frame for message in messages}) > 1:
        return None
    texts = list(dict.fromkeys(message.text for message in messages))
    if len(texts) == 1:
        return FittedPart(Template((texts[0],)), {texts[0]: ()})
    return None if messages[0].role is Role.ASSISTANT else wrapper_of(texts, is_chat)
