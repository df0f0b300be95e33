"""The few things that are read from a prompt's words and not its form, in English, Korean, Japanese and Chinese."""

import re

from workbench.core.patterns import compiled

_REACH = 300
"""Only this many characters of a sentence are read."""

ANSWER = compiled(r"(?i)answer|response|output|답변|출력|回答|出力|答案|输出")
_ROLE = compiled(
    r"(?i)\W*(?:role\W+)?(?:you(?: are|['’]re) (?!(?:now |currently )?(?:\w+ing|given|provided|in|on|connected)\b)"
    r"|(?:you (?:will |are to |should )?)?(?:act|serve|work) as\b|you are (?:acting|working) as\b"
    r"|(?:\w+ ){0,3}your (?:name|role|goal|job|task|mission) is\b|[\w ,]{0,30} you are an?\b"
    r"|as an? |i want you to act|imagine you|the assistant is\b"
    r"|당신은|너는|あなたは|你是|您是|你将扮演|作为)"
)
_LEADS_IN = compiled(
    r"(?i)\b(?:below|the following|as follows|here (?:is|are)|here['’]s)\b"
    r"|다음은|아래|다음과 같|以下|下記|次の|如下|下面"
)
GENERAL_HEADING = compiled(
    r"(?i)instruction|rule|guideline|role|identity|persona|task|prompt|overview|introduction|goal|objective|polic"
    r"|규칙|지침|역할|指示|ルール|役割|规则|指令|角色|任务"
)
"""A heading with one of these words is about the fixed text below it, whatever comes first there."""
ROLE_NAME = compiled(r"(?i)persona(?!l)|role|identity|system")
_CUE = compiled(r"[:：][*_ ]*$|^```\w*$|^<\w+>$")
_HANDS_OVER = compiled(
    r"Now\b|Based on th(?:is|e above)\b|Begin\b|Go[.!]|Let['’]s |(?:The f|F)ollowing is|Below is"
    r"|Here is the|이제 |それでは|现在请|开始"
)
_WRAPPER = compiled(r"(?i)backticks|triple quotes|delimited|enclosed")
_POINTS_UP = compiled(
    r"(?i)\b(?:above(?! (?:all|\d|\$))|aforementioned|preceding"
    r"|foregoing|(?:based on|given|using) (?:this|these|that))\b"
    r"|(?<![가-힣])(?:위의?|위에서?|상기|앞의) "
    r"|上記|前述|上述|以上[の的]|上面"
)
_POINTS_DOWN = compiled(r"(?i)\b(?:below(?! (?:\d|\$))|the following|as follows)\b|아래|下記|以下[の的]|如下|下面")
_REFERS_BACK = compiled(
    r"(?i)^\W*(?:(?:\w+,? ){0,3}(?:this|that|these|those|it|its|them|they|their|he|she|his|her|him)\b"
    r"|so\b|otherwise|therefore|however|then\b|[이그] |이를|이것|그것|해당|따라서|[こそ][のれ]|[这该其])"
)
_CLAUSE_END = compiled(r"[\n.,;:!?。，、：]")
_PHRASE = 60
_EMPTY_STEMS = {"your", "with", "from", "that", "this", "here", "promp", "what", "about", "follo", "below", "above"}


def states_role(text: str) -> bool:
    """Returns whether the text opens as "You are a clerk" does. "You are talking to Mina" states no role."""
    return bool(_ROLE.match(text[:_REACH]))


def leads_in(sentence: str) -> bool:
    return len(sentence) < _REACH and bool(_LEADS_IN.search(sentence))


def describes_a_wrapper(text: str) -> bool:
    """Returns whether the text says where to find something, as "The facts are in triple backticks" does."""
    return len(text) < _REACH and bool(_WRAPPER.search(text))


def introduces_the_turn(text: str) -> bool:
    """Returns whether a prompt's last paragraph hands over to the answer, or to the message that follows."""
    return bool(_HANDS_OVER.match(text.lstrip()))


def is_cue(line: str) -> bool:
    """Returns whether a prompt's last line asks for the answer, as "Answer:" and "Now begin." do."""
    return len(line) < _REACH and bool(_CUE.search(line) or _POINTS_UP.search(line) or _HANDS_OVER.match(line))


def refers_back(sentence: str) -> bool:
    """Returns whether the sentence needs the one before it, as "Use it for deadlines" does."""
    return bool(_REFERS_BACK.search(sentence[:_REACH]) or _POINTS_UP.search(sentence[:_REACH]))


def pointers(text: str, upwards: bool) -> list[str]:
    """Returns each phrase that points up or down the page, such as "use the documents above"."""
    found = []
    for word in (_POINTS_UP if upwards else _POINTS_DOWN).finditer(text):
        before = _CLAUSE_END.split(text[max(0, word.start() - _PHRASE) : word.start()])[-1]
        after = _CLAUSE_END.split(text[word.end() : word.end() + _PHRASE])[0]
        found.append(" ".join([*before.split()[-4:], word[0].strip(), *after.split()[:3]]))
    return found


def share_a_topic(name: str, text: str) -> bool:
    """Returns whether the text has one of the name's longer words, whatever their endings."""
    stems = {word[:5] for word in re.findall(r"[a-z]{4,}", name.lower())} - _EMPTY_STEMS
    stems |= set(re.findall(r"(?=([\u3400-\u9fff가-힣]{2}))", name))
    return any(stem in text.lower() for stem in stems)
