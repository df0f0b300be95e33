"""Sorts texts into families, each of which one template wrote."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from workbench.inference.template import Template, fit, spread, template_of

_SENTENCE_END = re.compile(r"[\n\x1e。]|[.!?:] ")
# A short prompt may have a value in every sentence, so pairs of words count too, this near to either end.
_EDGE = 200
# Texts with the same tools are one family if they share a long passage, or a short one that is this share of the
# shorter text. Lengths are in characters.
_LONG_PASSAGE, _PASSAGE, _LEAST_SHARE = 800, 200, 0.03
# Two texts open alike, or end alike, if they have this many characters in common there.
_OPENING, _ENDING = 8, 24
_HEADING = re.compile(r"#+ \w.*|<\w+>")
# A text is compared with this many of the latest families, and as many again that have one of its sentences.
_FAMILIES_TRIED = 8
# A family has this many members before a template of theirs is tried, which is far quicker than comparing sentences.
_ENOUGH = 8
# A blank hides templates of its own if its values fall into a few groups that each share this many characters.
_HIDDEN_TEXT, _VALUES_LOOKED_AT, _VALUES_A_GROUP = 500, 48, 5
_SHARED_ENDING = 3000
# Calls with more different sets of tools than this choose their tools as they go, and are not that many programs.
_MOST_TOOL_SETS = 12


class Member(NamedTuple):
    text: str
    tools: frozenset[str] = frozenset()
    """The names of the tools that were sent with the text."""


class Family(NamedTuple):
    template: Template
    values: dict[Member, tuple[str, ...]]


@dataclass(eq=False)
class _Cluster:
    core: set[str]
    """Every member has these sentences."""
    members: list[Member]
    template: Template | None = None


def families_of(members: Iterable[Member], tick: Callable[[], None], strict: bool = False) -> list[Family]:
    """A member that fits no template is in no family. `tick` is called often, and cancels by raising.

    With `strict`, a family shares most of its text. Otherwise a passage is enough, as among tenants with handbooks.
    """
    uses = Counter(members)
    clusters = _clusters(uses, _is_nearly_the_same if strict else _is_related, tick)
    return [family for cluster in clusters for family in _fitted(cluster.members, uses, tick)]


def _fitted(members: Sequence[Member], uses: Mapping[Member, int], tick: Callable[[], None]) -> Iterator[Family]:
    tick()
    template, values = fit(member.text for member in members)
    if groups := _agents(members, uses, template, tick) or _programs(members, template, values, tick):
        for group in groups:
            yield from _fitted(group, uses, tick)
    else:
        yield Family(template, {member: values[member.text] for member in members if member.text in values})


def _agents(
    members: Sequence[Member], uses: Mapping[Member, int], template: Template, tick: Callable[[], None]
) -> list[list[Member]]:
    """Parts agents that share a passage and many tools, where each set of tools comes with instructions of its own.

    Retrieved documents are long too, but they differ between calls that have the same tools.
    """
    by_tools = defaultdict[frozenset[str], list[Member]](list)
    for member in members:
        by_tools[member.tools].append(member)
    if not 1 < len(by_tools) <= min(_MOST_TOOL_SETS, sum(map(uses.__getitem__, members)) - 1):
        return []
    samples = {tools: [each.text for each in spread(group, _ENOUGH)] for tools, group in by_tools.items()}
    fixed = [Member("\n".join(template_of(texts).fixed), tools) for tools, texts in samples.items()]
    if min(len(each.text) for each in fixed) < template.size + _HIDDEN_TEXT:
        return []
    agents = _clusters(fixed, _is_nearly_the_same, tick)
    return [[each for own in agent.members for each in by_tools[own.tools]] for agent in agents] if agents[1:] else []


def _programs(
    members: Sequence[Member], template: Template, values: Mapping[str, tuple[str, ...]], tick: Callable[[], None]
) -> list[list[Member]]:
    """Parts the members by the first blank that hides templates of its own."""
    for blank in range(len(template.fixed) - 1):
        # Much shared text behind the blank is what a repair would move ahead of it, so those calls stay together.
        if sum(map(len, template.fixed[blank + 1 :])) >= _SHARED_ENDING:
            continue
        if group_of := _hidden_groups([each[blank] for each in values.values()], tick):
            groups = defaultdict[int, list[Member]](list)
            for member in members:
                groups[group_of[values[member.text][blank]] if member.text in values else -1].append(member)
            return list(groups.values())
    return []


def _hidden_groups(values: Sequence[str], tick: Callable[[], None]) -> dict[str, int] | None:
    """Finds programs that were taken for one because they share a preamble, and an odd text that spoils a template.

    Either leaves a blank whose values are nearly the same within a few groups. A tenant's handbook is quite the same
    each time and documents differ throughout, so neither is such a group. Values in no group get the number -1.
    """
    distinct = [Member(value) for value in dict.fromkeys(values)]
    if len(distinct) <= _VALUES_A_GROUP or max(map(len, values)) < _HIDDEN_TEXT:
        return None

    def large(members: Sequence[Member]) -> list[_Cluster]:
        found = _clusters(members, _is_nearly_the_same, tick)
        found = [each for each in found if len(each.members) >= _VALUES_A_GROUP and _size(each.core) >= _HIDDEN_TEXT]
        return found if 2 * sum(len(each.members) for each in found) > len(members) else []

    groups = large(spread(distinct, _VALUES_LOOKED_AT)) and large(distinct)
    group_of = {member.text: number for number, group in enumerate(groups) for member in group.members}
    group_of = {value: group_of.get(value, -1) for value in values}
    return group_of if len(set(group_of.values())) > 1 else None


def _clusters(
    members: Iterable[Member], belongs: Callable[[_Cluster, Member, set[str]], bool], tick: Callable[[], None]
) -> list[_Cluster]:
    clusters: list[_Cluster] = []
    latest: list[_Cluster] = []
    by_sentence: dict[str, _Cluster] = {}
    for member in members:
        tick()
        home = next((each for each in latest if _fits(each, member)), None)
        if home is None:
            sentences = _sentences(member.text)
            holders = filter(None, map(by_sentence.get, sorted(sentences, key=lambda each: (-len(each), each))))
            tried = [*list(dict.fromkeys(holders))[:_FAMILIES_TRIED], *latest]
            related = [each for each in dict.fromkeys(tried) if belongs(each, member, sentences)]
            home = max(related, key=lambda each: _size(each.core & sentences), default=None)
            if home is None:
                clusters.append(home := _Cluster(sentences, []))
                by_sentence.update(dict.fromkeys(sentences - by_sentence.keys(), home))
            home.core &= sentences
        home.members.append(member)
        if len(home.members) in (_ENOUGH, _ENOUGH**2, _ENOUGH**3):
            home.template = template_of([each.text for each in spread(home.members, 2 * _ENOUGH)])
        latest = [home, *(each for each in latest if each is not home)][:_FAMILIES_TRIED]
    return clusters


def _fits(cluster: _Cluster, member: Member) -> bool:
    template = cluster.template
    if template is None or template.size < _PASSAGE or not _same_tools(cluster, member):
        return False
    return template.values_in(member.text) is not None


def _sentences(text: str) -> set[str]:
    pairs = (" ".join(pair) for edge in (text[:_EDGE], text[-_EDGE:]) for pair in pairwise(edge.split()))
    return {*_SENTENCE_END.split(text), *pairs, text[:_OPENING]}


def _size(sentences: Iterable[str]) -> int:
    return sum(map(len, sentences))


def _same_tools(cluster: _Cluster, member: Member) -> bool:
    tools = cluster.members[0].tools
    return 2 * len(tools & member.tools) >= max(len(tools), len(member.tools))


def _is_related(cluster: _Cluster, member: Member, sentences: set[str]) -> bool:
    shared = _size(cluster.core & sentences)
    smaller, larger = sorted((_size(cluster.core), _size(sentences)))
    if not _same_tools(cluster, member):
        return 2 * shared > larger
    if not smaller:
        return not larger
    if 5 * shared >= 2 * smaller or shared >= min(_LONG_PASSAGE, max(_PASSAGE, _LEAST_SHARE * smaller)):
        return True
    # A template may be no more than a frame around each tenant's handbook.
    ours, theirs = member.text, cluster.members[0].text
    has_heading = any(map(_HEADING.fullmatch, cluster.core & sentences))
    return (ours[:_OPENING] == theirs[:_OPENING]) + (ours[-_ENDING:] == theirs[-_ENDING:]) + has_heading >= 2


def _is_nearly_the_same(cluster: _Cluster, _member: Member, sentences: set[str]) -> bool:
    return 5 * _size(cluster.core & sentences) >= 3 * max(_size(cluster.core), _size(sentences))
