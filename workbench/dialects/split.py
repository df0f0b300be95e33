"""Reads a body as blocks, in the order in which the cache reads them."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import compress, count
from operator import attrgetter, is_not

from workbench.core.block import Group, Outline, Role, Section
from workbench.core.errors import WorkbenchError
from workbench.core.request import Request
from workbench.core.tree import Json, JsonPath, get, place
from workbench.dialects.base import Format, describe, role_of
from workbench.dialects.registry import FORMATS


def split(request: Request, known: Mapping[int, Group] | None = None, similar: Outline | None = None) -> Outline:
    """`known` holds groups of the same dialect by the identity of their value (`Outline.known`), to be reused.

    `similar` is an outline of that dialect too. The more messages it has in the same places, the more time it saves.
    """
    wire, body, known = FORMATS[request.dialect], request.body, known or {}
    heads: dict[JsonPath, Group] = {}
    for section, path, read in (
        (Section.TOOLS, wire.tools_path(body), wire.read_tools),
        (Section.SYSTEM, wire.system_path(body), wire.read_system),
    ):
        if path is None or (value := get(body, path)) is None:
            continue
        if not isinstance(value, list | dict) and (section is Section.TOOLS or not isinstance(value, str)):
            raise WorkbenchError(f"{place(path)} should be a list, but is {describe(value)}")
        group = known.get(id(value))
        heads[path] = group if group and group.section is section else Group(value, section, tuple(read(value)))

    path = wire.messages_path(body)
    messages = get(body, path)
    if wire.is_bare_message(messages):
        heads[path] = Group(messages, Section.MESSAGES, tuple(wire.read_message(messages, Section.MESSAGES)))
    elif isinstance(messages, list):
        groups = _read_messages(wire, messages, path, known, similar)
        groups[:0] = heads.values()
        outline = Outline(request, groups, tuple(heads), path)
        if similar:
            outline.copy_from(similar)
        return outline
    elif messages is not None:
        raise WorkbenchError(f"{place(path)} should be a list, but is {describe(messages)}")
    return Outline(request, list(heads.values()), tuple(heads), path)


def _read_messages(
    wire: Format, messages: list[Json], path: JsonPath, known: Mapping[int, Group], similar: Outline | None
) -> list[Group]:
    opening = 0
    while wire.system_in_messages and opening < len(messages) and _is_instruction(messages[opening]):
        opening += 1
    sections = Section.MESSAGES, Section.SYSTEM
    groups, earlier = list[Group](), get(similar.request.body, similar.messages_path) if similar else None
    if similar and isinstance(earlier, list):
        first = len(similar.head_paths)
        if bisect_left(similar.groups, Section.MESSAGES, first, key=attrgetter("section")) - first == opening:
            groups += similar.groups[first : first + len(messages)]
    changed = compress(count(), map(is_not, messages, earlier if earlier and groups else ()))
    for at in [*changed, *range(len(groups), len(messages))]:
        section, group = sections[at < opening], known.get(id(messages[at]))
        if group is None or group.section is not section:
            group = wire.read_group(messages[at], section, (*path, at))
        if at < len(groups):
            groups[at] = group
        else:
            groups.append(group)
    return groups


def _is_instruction(message: Json) -> bool:
    return isinstance(message, dict) and role_of(message) is Role.SYSTEM and message.get("type") in (None, "message")
