"""Names variables after the words that stand beside them, or else after what they hold."""

import re
from collections.abc import Container, Sequence
from itertools import count, takewhile

from workbench.core.layout import Rate
from workbench.core.patterns import compiled
from workbench.core.text import common_prefix_length
from workbench.diagnose.volatile import VolatileKind, kind_of_value
from workbench.diagnose.volatile.values import WEEKDAY, lowered
from workbench.inference.template import spread

_KINDS = {VolatileKind.CLOCK: "now", VolatileKind.DATE: "today", VolatileKind.UUID: "id", VolatileKind.HASH: "id"}
_NAME = r"([^\W\d][\w '’-]{0,60}?)"
_LABEL = re.compile(rf"{_NAME}(?: ?\([^()]*\))?[\"'*\]]*\s*[:：=][^\w<]*$")
_TAG = re.compile(r"<([^\W\d][\w-]*)[^<>]*>\s*$")
_HEADING = re.compile(rf"^\s*(?:#+ *|[\[【]|\*\*|[-=]{{2,}} *|\w、){_NAME}(?: ?\([^()]*\))?[^\w]*$")
_PERSON = re.compile(r"[A-ZÀ-Þ][a-zß-ÿ]+(?:[ -][A-ZÀ-Þ][a-zß-ÿ]+){0,2}")
_POINTED_AT = re.compile(r"(?i)\b(?:following|these|here is|here are)\b((?: (?!(?:to|for|that|from|about|but)\b)\S+)+)")
_PEOPLE = re.compile(
    r"(?<![a-z])(customer|user|client|member|student|patient|player|candidate|employee|guest|caller|reader|shopper"
    r"|travell?er|learner|visitor|author|sender|recipient)(?![a-z])"
)
_SMALL_WORDS = frozenset(
    """a about above an and are as at be been below but by called can do if least may most must named only should up
    using far following for from has have here i in into is it its me my
    not of on or our please s so that the their these they this to use
    was we were what which who will with you your""".split()
)
# These labels say little until the heading or the tag above them says whose they are.
_VAGUE = frozenset("name id number type status value title text data content".split())
_CONTENTS = {
    "url": r"https?://\S+$",
    "email": r"[\w.+-]+@[\w.-]+$",
    "path": r"(?:[~.]?/|[A-Z]:\\)\S+$",
    "number": r"[\d.,]+$",
    "table": r"\|.*\n\|",
    "transcript": r"(?i:user|human|customer): .*\n",
    "documents": r"\[\d+\] |\[\s*\{|(?i:doc\w*|source) ?\d",
}
_BY_RATE = {
    Rate.CALL: "call_context",
    Rate.CONVERSATION: "conversation_context",
    Rate.USER: "user_details",
    Rate.TENANT: "tenant_details",
    Rate.DAY: "daily_context",
    Rate.NEVER: "edited_text",
}
_MOST_WORDS, _LONGEST_NAME, _NEARBY, _COMPARED = 3, 48, 200, 12


def variable_name(before: str, after: str, values: Sequence[str], earlier: str = "") -> str:
    """Returns the name that the text around a value gives it, or an empty one.

    `before` and `after` are the fixed text on either side, and `earlier` is the fixed text ahead of both.
    """
    value = next((each for each in values if each.strip()), "")
    name = _own_name(before, after, values, value)
    paragraph = re.split(r"\n\s*\n", f"{earlier[-_NEARBY:]}…{before[-_NEARBY:]}" if earlier else before[-_NEARBY:])[-1]
    if _PEOPLE.fullmatch(name) and _PERSON.fullmatch(value):
        return f"{name}_name"
    if name in _VAGUE:
        *above, line = paragraph.split("\n")
        people = _PEOPLE.findall(line.lower()) or _PEOPLE.findall(paragraph.lower())
        tag = re.search(r"<([^\W\d]\w*) [^<>]*$", line)
        owner = people[-1] if people else tag[1].lower() if tag else _label(above[0]) if above else ""
        return f"{owner}_{name}" if owner and "_" not in owner and owner not in _VAGUE else name
    return name


def name_by_content(values: Sequence[str], rate: Rate) -> str:
    """Names a value that has no label after its form, or else after whom it belongs to."""
    value = next((each.strip() for each in values if each.strip()), "")[:_NEARBY]
    found = (name for name, pattern in _CONTENTS.items() if rate is not Rate.NEVER and re.match(pattern, value))
    return next(found, _BY_RATE[rate])


def _own_name(before: str, after: str, values: Sequence[str], value: str) -> str:
    *above, line = before[-_NEARBY:].split("\n")
    if "" in values and (not line.strip() or (value.startswith(("\n", "\r")) and not _LABEL.search(line))):
        # A passage that comes and goes brings its own heading.
        starts = [re.findall(r"\w+|\W", each.strip()[:_NEARBY]) for each in spread(values, _COMPARED) if each.strip()]
        shared = "".join(min(starts)[: common_prefix_length(min(starts), max(starts))]) if starts else ""
        first = re.split(r"\n|(?<!\w)\d", shared)[0]
        opening = re.match(r"[^:：>]*[:：>]?", first)
        return _label(opening[0] if opening else "") or _identifier(_words(first)[:_MOST_WORDS])
    kind = VolatileKind.DATE if compiled(WEEKDAY).fullmatch(lowered(value[:20])) else kind_of_value(value)
    name, by_kind = _label(line), _KINDS.get(kind, "") if kind else ""
    if name or by_kind in ("now", "today"):
        return name or by_kind
    if re.search(r"\w", line) or re.match(r"[^\n\w]*\w", after):
        name = _from_sentence(line, after, value)
        return f"{name}_id" if by_kind and name and not name.endswith("id") else name or by_kind
    # A fence or a rule may stand between a value and its heading.
    heading = next((each for each in reversed(above) if re.search(r"\w", each) and "```" not in each), "")
    own_tag = re.match(r"\s*<([^\W\d][\w-]*)", value)
    is_title = re.fullmatch(r"\W*\w+(?: \w+){0,2}[^\w.!?。]*", heading) and "</" not in heading
    plain = heading if is_title else own_tag[1] if own_tag else ""
    return by_kind or _label(heading) or _identifier(_words(plain))


def _label(line: str) -> str:
    found = _TAG.search(line) or _HEADING.search(line) or _LABEL.search(line)
    if not found:
        return ""
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", found[1])
    # "Answer from the following documents about the order" is about the documents.
    pointed = _POINTED_AT.search(label)
    label = pointed[1] if pointed and _words(pointed[1]) else label
    if len(label.split()) > _MOST_WORDS + 1:
        label = _last_noun_phrase(label)
    return _identifier((_words(label) or label.lower().split()[-1:])[-_MOST_WORDS:])


def _last_noun_phrase(sentence: str) -> str:
    """Returns "main topic" for "Write a report under the main topic", or the sentence if it has no article."""
    phrases = re.findall(r"(?i)\b(?:the|an?|your|their|this) (?=((?:[\w'’-]+ ?){1,3}))", sentence)
    words = takewhile(lambda word: _words(word), phrases[-1].split()) if phrases else ()
    return " ".join(words) or sentence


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
    if not _PERSON.fullmatch(value):
        return _identifier(_words(before)[-1:] or noun)
    if re.search(r"\b(?:assistant|agent|bot|works?|working|answer) (?:of|for|at) $", before):
        return "company_name"
    if re.search(r"\b(?:lives?|based|located) in $", before):
        return "location"
    if re.search(r"(?i)\b(?:answer|repl|respon|writ|translat|output|return)[^.]* (?:in|into|to) $", before):
        return "language" if " " not in value else "name"
    return _identifier(_words(before)[-1:]) if before.endswith(" in ") else "name"


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d]\w*", text.lower()) if word not in _SMALL_WORDS]


def _identifier(words: Sequence[str]) -> str:
    name = "_".join(words)[-_LONGEST_NAME:]
    return name if name.isidentifier() else ""


def unused(name: str, taken: Container[str], separator: str = "_") -> str:
    return next(each for each in (f"{name}{separator}{n}" if n > 1 else name for n in count(1)) if each not in taken)
