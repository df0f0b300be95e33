"""Turns a change of blocks into a cause and a place. What it costs is worked out elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.cache.prompt import Prompt
from workbench.core.block import Block, Kind, Outline, Role, Section
from workbench.core.cause import Cause
from workbench.core.remark import Remark
from workbench.core.text import common_prefix_length
from workbench.core.tree import JsonPath
from workbench.diagnose.alignment import Change, Edit, same_shape
from workbench.diagnose.diagnosis import Diagnosis, FirstDifference, Reason
from workbench.diagnose.differences import Mismatch, block_mismatch, classify


class BlockRun(NamedTuple):
    """What a sentence needs to know of some blocks that came, went or moved."""

    first: Block
    blocks: int
    messages: int
    """They make up this many messages. It is 0 if they are not whole ones."""

    @classmethod
    def of(cls, outline: Outline, indexes: Sequence[int]) -> "BlockRun":
        first, last = indexes[0], indexes[-1]
        whole = outline.siblings(first).start == first and outline.siblings(last)[-1] == last
        in_messages = outline.blocks[first].section is Section.MESSAGES
        messages = outline.group_index(last) - outline.group_index(first) + 1 if whole and in_messages else 0
        return cls(outline.blocks[first], len(indexes), messages)


def blame(a: Prompt, b: Prompt, changes: Sequence[Change], in_question: bool = False) -> Diagnosis:
    """Diagnoses one fault, which is a single change or both ends of a move."""
    found = _blame(a, b, tuple(changes), in_question)
    return found if found.index is None else replace(found, block=b.outline.place(found.index))


def _blame(a: Prompt, b: Prompt, changes: tuple[Change, ...], in_question: bool) -> Diagnosis:
    change = changes[0]
    if change.edit is Edit.TOOL_ORDER:
        reason = Remark(Reason.TOOL_ORDER, positions=change.b, names=_names(b.outline, change.b))
        return _at_element(a, b, changes, Cause.TOOL_ORDER, reason)
    if change.edit is Edit.TOOL_SET:
        return _tool_set(a, b, changes)
    plain = _plain_cause(a.outline, change, in_question)
    if (left_out := _left_out(a, b, change)) is not None:
        reason = Remark(Reason.BLOCK_LEFT_OUT, model=b.rules.model, block=BlockRun.of(a.outline, change.a[:1]))
        return Diagnosis(plain, reason, b.outline.path(left_out), index=left_out, changes=changes)
    found = _mismatch_in_place(a.outline, b.outline, change)
    structure = None if change.edit is Edit.CHANGED else _structure(a.outline, b.outline, changes)
    if found is None:
        return _at_element(a, b, changes, plain, structure or Remark(Reason.ROLE))
    if found.b_path == ("role",):
        return _at_element(a, b, changes, plain, Remark(Reason.VALUE, mismatch=found))

    difference = None
    if isinstance(found.a, str) and isinstance(found.b, str):
        a_path = a.outline.group_path(change.a_at) + found.a_path
        difference = FirstDifference(a_path, found.a, found.b, common_prefix_length(found.a, found.b))
    cause, reason = classify(found)
    if cause is Cause.VOLATILE_VALUE and not (change.a and change.b and len(changes) == 1):
        # The blocks only shifted, and the two that now meet come from one template.
        cause = None
    path, reason = b.outline.group_path(change.b_at) + found.b_path, reason if cause else structure or reason
    return Diagnosis(cause or plain, reason, path, index=change.b_at, difference=difference, changes=changes)


def _names(outline: Outline, indexes: Sequence[int]) -> list[str]:
    return [outline.blocks[index].name for index in indexes]


def _tool_set(a: Prompt, b: Prompt, changes: tuple[Change, ...]) -> Diagnosis:
    change = changes[0]
    gone, added = _names(a.outline, change.a), _names(b.outline, change.b)
    for index in b.outline.section(Section.TOOLS) if change.a_at in change.a else ():
        if index in b.unseen and (name := b.outline.blocks[index].name) == a.outline.blocks[change.a_at].name:
            reason = Remark(Reason.TOOL_DEFERRED, name=name)
            return Diagnosis(Cause.TOOL_SET, reason, b.outline.path(index), index=index, changes=changes)
    return _at_element(a, b, changes, Cause.TOOL_SET, Remark(Reason.TOOL_SET, removed=gone, added=added))


def _plain_cause(a: Outline, change: Change, in_question: bool) -> Cause:
    if change.section is Section.TOOLS:
        return Cause.TOOL_EDIT
    is_result = change.a_at < len(a.blocks) and a.blocks[change.a_at].kind is Kind.TOOL_RESULT
    is_text = change.section is Section.SYSTEM or (in_question and not is_result)
    return Cause.TEXT_EDIT if is_text else Cause.HISTORY_EDIT


def _left_out(a: Prompt, b: Prompt, change: Change) -> int | None:
    """Returns the block of B that is still in the body, but no longer in the prefix."""
    found = None
    index = change.b_at - 1
    while change.a and index in b.unseen:
        if b.outline.blocks[index].digest == a.outline.blocks[change.a_at].digest:
            found = index
        index -= 1
    return found


def _mismatch_in_place(a: Outline, b: Outline, change: Change) -> Mismatch | None:
    """Blocks of one role and type at the same place hold a changed value, however they came to be there."""
    if change.a_at >= len(a.blocks) or change.b_at >= len(b.blocks):
        return None
    old, new = a.blocks[change.a_at], b.blocks[change.b_at]
    if not same_shape(old, new) or new.section is not change.section:
        return None
    found = block_mismatch(old, new)
    is_string = found is not None and isinstance(found.a, str) and isinstance(found.b, str)
    return found if is_string or change.edit is Edit.CHANGED else None


def _structure(a: Outline, b: Outline, changes: Sequence[Change]) -> Remark:
    """Says which blocks came, went or moved."""
    gone = [index for change in changes for index in change.a]
    come = [index for change in changes for index in change.b]
    if gone and sorted(a.digests[x] for x in gone) == sorted(b.digests[y] for y in come):
        if len(gone) > 1:
            return Remark(Reason.BLOCKS_REORDERED, blocks=len(gone))
        return Remark(Reason.BLOCK_MOVED, block=BlockRun.of(a, gone), origin=a.place(gone[0]), target=b.place(come[0]))
    change = changes[0]
    return Remark(
        Reason.BLOCKS_REPLACED,
        old=BlockRun.of(a, change.a) if change.a else None,
        new=BlockRun.of(b, change.b) if change.b else None,
        oldest=change.section is Section.MESSAGES and change.a_at == a.section(Section.MESSAGES).start,
        with_reply=bool(change.a) and a.blocks[change.a[-1]].role is Role.ASSISTANT,
    )


def _at_element(a: Prompt, b: Prompt, changes: tuple[Change, ...], cause: Cause, reason: Remark) -> Diagnosis:
    change = changes[0]
    path = _element_path(a.outline, b.outline, change)
    if path is None:
        return Diagnosis(cause, reason, near=change.section, changes=changes)
    return Diagnosis(cause, reason, path, index=change.b_at, changes=changes)


def _element_path(a: Outline, b: Outline, change: Change) -> JsonPath | None:
    """Returns None when the list that lost an element has nothing in its place."""
    if change.b_at >= len(b.blocks):
        return None
    path, group_path = b.path(change.b_at), b.group_path(change.b_at)
    if b.blocks[change.b_at].section is not change.section and a.path(change.a_at)[0] != path[0]:
        return None
    # A bare string is not an element of a list, but its message is.
    return group_path if isinstance(group_path[-1], int) and not isinstance(path[-1], int) else path
