"""Finds where sentences end, in text that may be wrapped or have no full stops. It reads a shape, not a text."""

import re
from itertools import pairwise

from workbench.core.patterns import compiled
from workbench.layout.passages.shape import ELEMENT, HIDDEN, VALUE

_EDGE = 80
"""Only this many characters at the end of a line are looked at."""
_LONGEST_FIELD = 200
_WRAP_WIDTH = 25
"""A shorter line was not broken for want of room."""
_KEY = compiled(r"\w+: ")
_FIELD = compiled(
    rf"[\[(*_`]*+((?:[\w'’/()&.{VALUE}-]{{1,40}}+ ){{0,4}}[\w'’/()&.{VALUE}-]{{1,40}}+)[*_`]*+ ?"
    r"(?:：|:(?!//|\d\d)|(?<!\d):(?!//)|=)[*_]*+[ \t]*+(?=\S)"
)
_STOP = r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[MD]r)(?<!\bMs)(?<!\bMrs)(?<!\b[A-Z])\.|[!?]"
"""A full stop after one of these abbreviations, or after an initial, ends nothing."""
_CLOSERS = r"[\"'”’)*_」』]{0,4}"
_FINISHED = compiled(
    rf"(?:{_STOP}|[。！？:：]|니다|니까|시오|[세어아해예에]요|[한된는있없이했]다|[할말] 것|です|ます|ださい){_CLOSERS}$"
)
_DANGLING = compiled(
    r"(?:[,，、(]|\b(?:[Aa]n|a|[Tt]he|and|or|but|not|[Nn]ever|[Ii]f|that|is|are|to|of|in|on|at|for|with|from|by|as)"
    r"|n['’]t|[가-힣][은는을를에]|으로|[하이되]고|[며면]|에서|에게|[はをにがの])$"
)
_OPENER = compiled(r"(?:The|This|Today|It|You|Your|We|Current|Now|If|When|Do|Never|Always|Please|Use|Here)\b")
_INNER_STOP = compiled(r"[\w\ue000][.!?] +\w|[。！？]\w")
_ENCLOSED_OR_END = compiled(
    r'"[^"\n]{1,300}+(?<![.!?])"|\([^()\n]{1,300}+\)|<(\w{1,40})>[^<\n]{0,1000}+</\1>'
    rf"|(?P<end>(?:{_STOP}){_CLOSERS}[ \t]++(?=[^\sa-z])|[。！？]{_CLOSERS}[ \t]*+(?=\S)|[{VALUE}가-힣]\. ++(?=\S)"
    rf"|{ELEMENT}[ \t]++(?=[A-Z])|(?<![^\n])\[[^\[\]\n]{{0,60}}{VALUE}\] ++(?=\S))"
)


def field_name(line: str) -> str | None:
    """Returns the name in a line such as `Name: value`, unless the line goes on as long prose."""
    field = _FIELD.match(line)
    if not field or _INNER_STOP.search(field[1]) or len(line) - sum(map(line.count, HIDDEN)) > _LONGEST_FIELD:
        return None
    return field[1]


def has_sentences(line: str) -> bool:
    return bool(_INNER_STOP.search(line))


def runs_on(line: str, following: str) -> bool:
    """Returns whether a sentence goes on over the break between two stripped lines. In doubt it does."""
    ending = line[-_EDGE:]
    in_lower_case = following[0].islower() and not _KEY.match(following)
    if _FINISHED.search(ending[-12:]):
        return in_lower_case and ending.endswith(("a.m.", "p.m.", "etc.", ":")) and len(line) > _WRAP_WIDTH
    if _DANGLING.search(ending[-12:]):
        return not (field_name(line) and field_name(following))
    if _OPENER.match(following) or not line.strip(HIDDEN) or not following.strip(HIDDEN):
        return False
    if line[-1] in HIDDEN:
        return not (field_name(line) or field_name(following) or following[0].isupper())
    if _INNER_STOP.search(ending):
        return True
    if field_name(line):
        return in_lower_case or (len(line) > _WRAP_WIDTH and not field_name(following))
    return not field_name(following) or (following[0].islower() and len(line) > _WRAP_WIDTH)


def sentence_starts(shape: str, start: int, end: int) -> list[int]:
    lines = [each for each in re.finditer(r"[^\n]+", shape[start:end]) if not each[0].isspace()]
    breaks = [start + b.start() for a, b in pairwise(lines) if not runs_on(a[0].strip(), b[0].strip())]
    stops = [each.end() for each in _ENCLOSED_OR_END.finditer(shape, start, end) if each["end"]]
    return sorted({start, *breaks, *stops})
