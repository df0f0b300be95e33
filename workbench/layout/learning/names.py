"""Names variables and prompts after the words that stand beside them."""

import re
from collections.abc import Container, Sequence
from itertools import count

from workbench.core.patterns import compiled
from workbench.diagnose.volatile import VolatileKind, kind_of_value
from workbench.diagnose.volatile.values import WEEKDAY, lowered

_KINDS = {VolatileKind.CLOCK: "now", VolatileKind.DATE: "today", VolatileKind.UUID: "id", VolatileKind.HASH: "id"}
_NAME = r"([^\W\d][\w '’-]{0,60}?)"
_LABEL = re.compile(rf"{_NAME}(?: ?\([^()]*\))?[\"'*\]]*\s*[:：=][^\w<]*$")
_TAG = re.compile(r"<([^\W\d][\w-]*)[^<>]*>\s*$")
_HEADING = re.compile(rf"^\s*(?:#+ *|[\[【]|\*\*|[-=]{{2,}} *|\w、){_NAME}(?: ?\([^()]*\))?[^\w]*$")
_PERSON = re.compile(r"[A-ZÀ-Þ][a-zß-ÿ]+(?:[ -][A-ZÀ-Þ][a-zß-ÿ]+){0,2}")
_SMALL_WORDS = frozenset(
    """a about above an and are as at be been below by can do if least may most must only should up using
    following for from has have here i in into is it its me my
    not of on or our please s that the their these they this to use
    was we were what which who will with you your""".split()
)
_MOST_WORDS, _LONGEST_TITLE, _NEARBY, _LINES_READ = 3, 48, 200, 40


def variable_name(before: str, after: str, values: Sequence[str], otherwise: str = "text") -> str:
    """`before` and `after` are the fixed text on either side."""
    value = next((each for each in values if each.strip()), "")
    *above, line = before[-_NEARBY:].split("\n")
    if "" in values and (not line.strip() or (value.startswith(("\n", "\r")) and not _LABEL.search(line))):
        # A passage that comes and goes brings its own heading.
        first = re.split(r"\n|(?<!\w)\d", value.strip()[:_NEARBY])[0]
        opening = re.match(r"[^:：>]*[:：>]?", first)
        return _label(opening[0] if opening else "") or _identifier(_words(first)[:_MOST_WORDS]) or otherwise
    kind = VolatileKind.DATE if compiled(WEEKDAY).fullmatch(lowered(value[:20])) else kind_of_value(value)
    if name := _label(line) or (kind and _KINDS.get(kind)):
        return name
    if re.search(r"\w", line) or re.match(r"[^\n\w]*\w", after):
        return _from_sentence(line, after, value) or otherwise
    # A fence or a rule may stand between a value and its heading.
    heading = next((each for each in reversed(above) if re.search(r"\w", each) and "```" not in each), "")
    own_tag = re.match(r"\s*<([^\W\d][\w-]*)", value)
    plain = heading if re.fullmatch(r"\W*\w+(?: \w+){0,2}[^\w.!?。]*", heading) else own_tag[1] if own_tag else ""
    return _label(heading) or _identifier(_words(plain)) or otherwise


def _label(line: str) -> str:
    found = _TAG.search(line) or _HEADING.search(line) or _LABEL.search(line)
    return _identifier((_words(found[1]) or found[1].lower().split()[-1:])[-_MOST_WORDS:]) if found else ""


def _from_sentence(before: str, after: str, value: str) -> str:
    """Names a value after the noun that follows it in "the … plan", and otherwise after the last word ahead of it."""
    following = re.match(r" ?([^\W\d]+)", after)
    noun = _words(following[1]) if following else []
    if noun and (re.search(r"\b(?:the|an?|your|their) $", before.lower()) or value.isdigit()):
        return _identifier(noun)
    if after.startswith(("님", "様", "さん")):
        return "name"
    stated = re.search(r"([^,.;]*) (?:is|are) \W?$", before)
    if stated and (subject := _words(stated[1])[-2:]):
        return _identifier(subject)
    return (
        "name" if _PERSON.fullmatch(value) and not before.endswith(" in ") else _identifier(_words(before)[-1:] or noun)
    )


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d]\w*", text.lower()) if word not in _SMALL_WORDS]


def _identifier(words: Sequence[str]) -> str:
    name = "_".join(words)[-_LONGEST_TITLE:]
    return name if name.isidentifier() else ""


def unused(name: str, taken: Container[str], separator: str = "_") -> str:
    return next(each for each in (f"{name}{separator}{n}" if n > 1 else name for n in count(1)) if each not in taken)


def prompt_name(texts: Sequence[str], otherwise: str) -> str:
    """Returns the role, or else the first sentence with no placeholder. A very short text is looked at last."""
    enough = min(max(map(len, texts), default=0), 2 * _NEARBY) / 10
    ordered = sorted(texts, key=lambda text: len(text) < enough)
    # A passage that comes and goes may stand hard against the first sentence.
    ordered = [re.sub(r"(?m)^(?:\{\{\w+\}\})+(?=[A-Z#<])", "", text) for text in ordered]
    lines = [line.strip("#*-=[] \t") for text in ordered for line in text.splitlines()[:_LINES_READ]]
    # Tags, headers and labelled values say little of what a prompt is for.
    prose = [line for line in lines if not re.fullmatch(r"[<`|\"].*|[\w -]{1,30}[:：].*|.{0,3}", line)]
    sentences = (re.sub(r"\{\{\w+\}\}", "…", re.split(r"[.。!?](?:\s|$)|, ", line)[0]) for line in prose)
    sentence = next((each for each in sentences if "…" not in each or each.startswith("You are")), "")
    name = re.sub(r"^You(?: are|'re) (?:an? |the )?(?=\w)", "", sentence)
    if len(name) > _LONGEST_TITLE:
        name = name[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
    return name[:1].upper() + name[1:] or otherwise
