"""Names a prompt as its owner would: after the role that it gives the model, the business or the job."""

import re
from collections.abc import Iterator, Sequence

from workbench.core.figures import excerpt
from workbench.traffic.context import Purpose

_LINES_READ, _SENTENCES_READ, _SHORT_TEXT, _LONGEST, _FEW_WORDS = 40, 4, 40, 36, 4
_LONGEST_ACRONYM = 5
_BLANK = "…"
_BY_PURPOSE = {Purpose.TITLE: "Chat titles", Purpose.COMPACTION: "Compaction"}
_ROLE = re.compile(
    r"(?i:you(?: are|['’]re)(?: now)?(?: acting as)?|(?:you will |i want you to )?act as|your (?:name|role) is) "
    r"(?=(?i:an?|the|our|my) |[A-Z…]|\w+['’]s )(?:(?i:an?|the|our|my) )?(.+)"
    r"|あなたは、?(.+?)(?:です|として)|(?:당신은|너는) (.+?)(?:입니다|이다|이야|야$)|[你您]是(?:一[个名位])?([^，,]+)"
)
# The name of a role or a job ends where a clause about it starts.
_CLAUSE = re.compile(
    r"(?i)\s*[,;:(—–，：]| -+ | (?:for|of|at|in|on|to|from|with|by|into|as|that|who|whose|which|whether"
    r"|and|or|about|based|using|named|called|here|responsible|capable"
    r"|[a-z]+(?:ing|ed)(?= (?:an?|the|in|inside|to|with|by|for|on|at|as|from) ))\b"
    r"|(?:(?<=er|or)|(?<=ant|ist|ent|dge|ert)) [a-z]+ing\b(?= \w+ )"
)
_PRAISE = re.compile(
    r"(?i)\b(?:(?:very|highly|extremely) )?(?:helpful|friendly|useful|polite|skilled|experienced|knowledgeable|smart"
    r"|intelligent|advanced|speciali[sz]ed|professional|excellent|world-class|brilliant|capable|powerful|honest"
    r"|respectful|careful|strict|precise|concise|expert(?= (?!(?:in|at|on|to|with|who|that) )\w))(?:,| and)? (?=\w)"
)
_ANY_MODEL = re.compile(r"(?i)(?:ai |virtual )?(?:assistant|agent|bot|chatbot|ai|model|expert|system)")
_TO_MODEL = re.compile(r"(?i)you (?!have|are)\w+ (?:the|for) |your (?:task|job|goal|mission)")
_SERVES = re.compile(r"(?i)you are (?:helping|assisting|talking|chatting|speaking)\b")
_RULE = re.compile(
    r"(?i)(?:if|when|always|never|do not|don['’]t|only|be|an?|the|it|this|these|here|below|there|we|i|you have|\d+)\b"
)
_NO_PROSE = re.compile(r"[<`|\"{].*|(?:[\w-]+ ){0,2}[\w-]+[:：].*|.{0,3}")
_HEADING = re.compile(r"#(?!.*\bYou are)|[\[【]|==|-+\w.*-$|\w、")
_TITLE = re.compile(r"# \w+ \w")
_LEAD_IN = re.compile(
    r"(?i)^(?:(?:using|based on|given|as|for|in) .*?, (?!which))?"
    r"(?:your \w+ is to |you(?:['’]re| are)(?: \w+ (?:to|with|at))? "
    r"|you(?: will| must| should| can| need to| have to)? |please )?(?:(?:run|staff) the |either )?"
)
_PROPER_NAME = re.compile(r"\b(?:for|of|at|named|called) ((?:[A-Z][\w&-]*[a-z]\w* ?)+)")


def prompt_name(texts: Sequence[str], purpose: Purpose, otherwise: str) -> str:
    """`texts` are those of the template, with their placeholders."""
    sentences = list(_sentences(texts))
    roles = (_role(found) for found in map(_ROLE.match, sentences) if found)
    # What is said to the model names its job better than what is said about something else.
    orders = sorted((each for each in sentences if not _RULE.match(each)), key=lambda each: not _TO_MODEL.match(each))
    jobs = (_job(each) for each in orders if _BLANK not in _CLAUSE.split(each)[0] or _SERVES.match(each))
    name = _BY_PURPOSE.get(purpose) or next(filter(None, roles), "") or next(filter(None, jobs), "")
    name = name.lower() if name.isupper() and len(name) > _LONGEST_ACRONYM else name
    name = excerpt(name[:1].upper() + name[1:], _LONGEST) or otherwise
    return f"{name} subagent" if purpose is Purpose.SUBAGENT and "subagent" not in name.lower() else name


def _sentences(texts: Sequence[str]) -> Iterator[str]:
    """Yields the first sentences of each text. A very short text, such as "Be brief.", is looked at last."""
    enough = min(_SHORT_TEXT, max(map(len, texts), default=0) / 10)
    for text in sorted(texts, key=lambda text: len(text) < enough):
        # A passage that comes and goes may stand hard against the first sentence.
        lines = re.sub(r"(?m)^(?:\{\{\w+\}\})+(?=[A-Z#<])", "", text).splitlines()[:_LINES_READ]
        lines = [re.sub(r"\{\{\w+\}\}", _BLANK, re.sub(r"</?[\w-]+>|\*\*", "", line)) for line in lines]
        lines = [" ".join(line.split()) for line in lines]
        # A heading names one part of the prompt, unless it is the title of the whole.
        lines = [line for at, line in enumerate(lines) if not _HEADING.match(line) or (not at and _TITLE.match(line))]
        found = [each.strip("#*-= \t") for line in lines for each in re.split(r"[.!?](?:\s|$|(?=You))|。", line)]
        # Tags, headers and labelled values say little of what a prompt is for.
        yield from [each for each in found if _ROLE.match(each) or not _NO_PROSE.fullmatch(each)][:_SENTENCES_READ]


def _role(found: re.Match[str]) -> str:
    """Returns "support assistant" for "You are a friendly support assistant for a shop"."""
    whole = _PRAISE.sub("", next(filter(None, found.groups())))
    # "A planning and booking agent" is one role, where "a planner and a guide" is two.
    whole = re.sub(r"^([\w ]*(?:ing|ion|sis)) and (?=\w+ \w)", r"\1 & ", whole)
    role = re.sub(rf"{_BLANK}(?:['’]s|의|の|的)? ?", "", _CLAUSE.split(whole)[0]).strip(" .")
    if not role and (behind := re.search(r", (?:an?|the) (.+)", whole)):
        role = _CLAUSE.split(behind[1])[0].replace(_BLANK, "").strip()
    if not _ANY_MODEL.fullmatch(role):
        # The last words of a long role say what it is.
        return role if len(role) <= _LONGEST else " ".join(role.split()[1 - _FEW_WORDS :])
    if owner := _PROPER_NAME.search(whole):
        return owner[1].strip() if owner[0].startswith(("named", "called")) else f"{owner[1].strip()} {role}"
    field = re.match(rf"{role} (?:for|of|at|in) (?:an? |the )?([a-z][^{_BLANK}]*)$", whole)
    subject = _CLAUSE.split(field[1])[0] if field else ""
    return f"{subject} {role}" if subject and len(subject.split()) < _FEW_WORDS else role


def _job(sentence: str) -> str:
    """Returns the business in "You answer for Larch Kitchen", and otherwise the start of the order itself."""
    if _SERVES.match(sentence):
        return "assistant"
    if owner := _PROPER_NAME.search(sentence) if sentence.startswith("You ") else None:
        return owner[1].strip()
    job = _LEAD_IN.sub("", sentence)
    cuts = [found.start() for found in _CLAUSE.finditer(job) if " " in job[: found.start()]]
    is_short = len(job.split()) <= _FEW_WORDS and _BLANK not in job
    job = job if is_short or not cuts else job[: cuts[0]]
    return re.sub(r"\b(?:following|given|provided) | below\b", "", job).strip(f" :{_BLANK}")
