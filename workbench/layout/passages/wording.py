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
    r"(?i)instruction|rule|guideline|role|identity|persona(?!l)|task|prompt|overview|introduction|goal|objective|polic"
    r"|requirement|constraint|step|\bformat|규칙|지침|역할|指示|ルール|役割|规则|指令|角色|任务|要求"
)
"""A heading with one of these words stands over instructions."""
EXAMPLES = compiled(r"(?i)\bexamples\b|예시|예제|示例|例[:：]?$")
_RULES = compiled(r"(?i)\b(?:rules|guidelines|instructions)\b|규칙|지침|ルール|规则|指南")
QUESTION = compiled(r"(?i)(?:\w+(?:['’]s)? ){0,2}(?:question|query|input)|.{0,4}(?:질문|質問|问题)")
ROLE_NAME = compiled(r"(?i)personality|persona(?!l)|role|identity|system|역할|役割|角色")
_NO_TOPIC = compiled(r"(?i)\b(?:your|my|the|and|main|general|core|system)\b|\W")
_NOT_IN_A_NAME = compiled(
    r"(?i)\b(?:the|an?|this|these|those|following|below|above|you|i|we|they|it|is|are|do|not|please|given|using|based)\b"
    r"|[.!?。！？，]|(?:세요|시오|니다|ださい|[でま]す)\W*$|请|根据|以下|如下"
)
_PRESENTS = compiled(
    r"(?i)\W*(?:for (?:your )?(?:reference|context), )?"
    r"(?:(?:here|below|(?:the )?following|this|these)(?: is| are|['’]s)\b[^.!?]*"
    r"|(?:the |your )?(?:[\w'’-]+ ){1,5}(?:is|are)(?: (?:\w+(?:ed|en|wn) )?(?:below|as follows|in the following \w+))?"
    r"|(?:we|you) (?:have(?: access to)?|are (?:given|provided with)) the following\b[^.!?]*"
    r"|(?:다음은|아래는)[^.]*니다|(?:以下|下記|次)[はが][^。]*です|(?:以下|下面)是[^。]*|[^。，请]{1,15}如下)\W*$"
)
_SETTING = compiled(
    r"(?i)\W*(?:(?:for (?:your )?(?:reference|context|information)|note|remember|assume|fyi)(?: that)?[,:]? )?"
    r"(?:you(?: are|['’]re) (?:now |currently )?(?:(?:talk|speak|chatt|work)ing (?:to|with)|helping|assisting|serving)"
    r"|(?:right now,? )?it(?: is|['’]s) (?:now |currently )?\{\}|\{\} (?:is|has)\b"
    r"|(?:the |this |your )?(?:[\w-]+ ){0,2}"
    r"(?:today|now|date|time|timezone|user|customer|client|visitor|member|patient|student|shopper|caller|session"
    r"|conversation|directory|location)\b[^.,!?{]{0,40}(?:\{\},? )?"
    r"(?:\b(?:is|are|has|lives|speaks|prefers)\b|[:：=])"
    r"|(?:오늘|현재|지금|고객|사용자|회원|今日|本日|現在|ユーザー|お客様|顧客|今天|现在|当前|用户|客户))"
)
_THE_TASK = compiled(r"(?i)\b(?:task|goal|request|question|query|input|message)\b|요청|질문|質問|依頼|问题|需求|任务")
_FIXED_PAIR = compiled(r"(?<!\S)[\w.-]+=[^\s{]+(?!\S)")
"""A pair such as `version=2;` is no prose, however many of them a line has."""
_ORDERS = compiled(
    r"(?i)^\W*(?:if|when|unless|do|don['’]t|never|always|only|use|before|after|until|by)\b|\b(?:must|should)\b"
    r"|[하마]세요|십시오|ください|请|必须"
)
_RULE = compiled(r"(?i)[-*•] |(?:1[.)] )|(?:if|when|unless|do not|don['’]t|never|always|be|keep)\b")
_LAST_VERB = 8
"""Korean and Japanese give an order with a sentence's last characters, and this many of them are read."""
_GOES_ON = compiled(
    r"(?i:\W*(?:and|or|but|so|also|additionally|furthermore|moreover|however|otherwise|instead|therefore"
    r"|first(?:ly)?,|second(?:ly)?,|then|next,|now(?! it is|:| is)|finally|lastly|given|using|based on|considering"
    r"|after|once|in addition|with th\w+)(?!\w))"
    r"|\W*(?:그리고|그러나|또한|따라서|먼저|그 다음|이제|そして|また|まず|次に|最後に"
    r"|然后|首先|接着|最后|另外|此外|根据|基于)"
)
_HANDS_ON = compiled(r"(?i)\b(?:the following|as follows|here (?:is|are)|here['’]s)\b|다음|以下|次の|如下")
_FORWARDS = r"(?! (?:\w+ )?(?:(?:rules|steps|instructions|guidelines|principles|criteria|format|structure)\b|list:))"
"""In "follow these rules" the word "these" points at what comes next."""
_THIS = compiled(rf"(?i)\b(?:this|these|those|they|them)\b{_FORWARDS}|\bthat \w+(?:[.,]|$)")
_NO_NAME = compiled(r"(?i)\b(?:the|of|as) above\W*(?:[,.:;]|$)|\b(?:based on|given|using) (?:this|these|that)[,.]")
_SENTENCE_END = compiled(r"[.!?]\s|[。！？\n]")
_GLOSS = compiled(r"(?<=\w) ?\([^()\n]{1,60}\)")
_LONGEST_NAME = 6
"""A name has at most this many words, or three times as many characters in a script without spaces."""
_CUE = compiled(r"[:：][*_ ]*$|^```\w*$|^<\w+>$")
_HANDS_OVER = compiled(
    r"Now\b|Based on th(?:is|e above)\b|Begin\b|Go[.!]|Let['’]s |(?:The f|F)ollowing is|Below is"
    r"|Here is the|이제 |それでは|现在请|开始"
)
_ASKS_FOR_OUTPUT = compiled(
    r"(?i)(?:please|generate|produce|write|analy[sz]e|evaluate|classify|extract|summari[sz]e"
    r"|(?:provide|give) (?:your|the))\b|请"
    r"|.*(?:(?:生成|作成|出力)してください|(?:생성|작성|출력)(?:하|해 ?주)세요)\W*$"
)
_OUTLINE = compiled(r"(?i)\b(?:format|structure|sections|outline|template|including)\b|구조|형식|構成|形式|结构|格式")
_ASIDE = compiled(r"(?i)[(（]|\W*(?:note|注意?|참고)\W*[:：]")
_WRAPPER = compiled(r"(?i)backticks|triple quotes|delimited|enclosed")
_POINTS_UP = compiled(
    r"(?i)\b(?:above(?! (?:all|\d|\$))|aforementioned|preceding"
    r"|foregoing|(?:based on|given|using) (?:this|these))\b"
    r"|(?<![가-힣])(?:위의?|위에서?|상기|앞의) "
    r"|上記|前述|上述|以上[の的]|上[面方]"
)
_POINTS_DOWN = compiled(r"(?i)\b(?:below(?! (?:\d|\$))|the following|as follows)\b|아래|下記|以下[の的]|如下|下面")
_REFERS_BACK = compiled(
    rf"(?i)^\W*(?:(?:\w+,? ){{0,3}}(?:(?:this(?! is (?:not )?an? | (?:system )?prompt\b)|these|those){_FORWARDS}"
    r"|it(?! is|['’]s)|its|them|they|their|he|she|his|her|him)\b|(?-i:That)\b|(?:use|keep|take) that\b"
    r"|so\b|otherwise|therefore|however|then\b|[이그] |이를|이것|그것|해당|따라서|[こそ][のれ]|[这该其它他她])"
)
_ANY_DATA = compiled(
    r"(?i)\b(?:information|context|data|content|text|input|details|material|items|ones|those|(?:any|every|no)thing)\b"
    r"|정보|내용|情報|内容|信息"
)
_CLAUSE_END = compiled(r"[\n.,;:!?。，、：]")
_PHRASE = 60
_NOUN = 25
"""The noun that "this" goes with starts within this many characters."""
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


def asks_for_output(line: str) -> bool:
    return bool(_ASKS_FOR_OUTPUT.match(line[:_REACH]))


def announces_an_outline(text: str) -> bool:
    """Returns whether the last sentence makes the headings below it those of the answer, as "Use this format:" does."""
    return ends_in_a_colon(text) and bool(_OUTLINE.search(_last_sentence(text)))


def is_an_aside(text: str) -> bool:
    """Returns whether the text opens with "Note:" or a bracket, and so is about the line right above it."""
    return bool(_ASIDE.match(text[:_REACH]))


def opens_with_a_question(text: str) -> bool:
    end = _SENTENCE_END.search(text[:_REACH])
    return end is not None and end[0][0] in "?？"


def refers_back(text: str) -> bool:
    """Returns whether the text's first sentence needs the one before it, as "Use it for deadlines" does."""
    sentence = _first_sentence(text)
    return bool(_REFERS_BACK.search(sentence) or _POINTS_UP.search(sentence))


def speaks_of_this(text: str) -> bool:
    """Returns whether the text's first paragraph points at something near, as "Write a test for this task" does."""
    paragraph = text[:_REACH].partition("\n\n")[0]
    label, _, body = paragraph.partition("\n")
    sentence = f"{label} {_first_sentence(body)}" if ends_in_a_colon(label) else _first_sentence(paragraph)
    return bool(_THIS.search(sentence) or _POINTS_UP.search(paragraph))


def opens_by_pointing_up(text: str) -> bool:
    return bool(_POINTS_UP.search(_first_sentence(text)))


def points_up_at_no_name(text: str) -> bool:
    """Returns whether the text says "given the above", which can only mean whatever stands right ahead of it."""
    return bool(_NO_NAME.search(text[:_REACH]))


def points_down(text: str) -> bool:
    return bool(_POINTS_DOWN.search(text)) or ends_in_a_colon(text)


def goes_on(text: str) -> bool:
    """Returns whether the text starts as a step of a narrative or as part of a sentence, with "Then" or "Given"."""
    return bool(_GOES_ON.match(text[:_REACH].lstrip()))


def ends_in_a_colon(text: str) -> bool:
    return text.rstrip().rstrip("*_").endswith((":", "："))


def hands_on(text: str) -> bool:
    """Returns whether the last sentence announces what comes right behind it."""
    return ends_in_a_colon(text) or bool(_HANDS_ON.search(_last_sentence(text)))


def points_at(text: str, title: str) -> bool:
    """Returns whether the last sentence has words such as "these tickets" for the passage with this title."""
    sentence = _last_sentence(text)
    return any(share_a_topic(title, sentence[each.end() :][:_NOUN]) for each in _THIS.finditer(sentence))


def holds_at_a_distance(text: str, title: str) -> bool:
    """Returns whether the last sentence still finds a passage with this title further down, because it names it.

    "Sort the following ticket." does so for `<ticket>`. "Here is the ticket." and a colon only work right above it.
    """
    sentence = _last_sentence(text)
    return not ends_in_a_colon(text) and not presents(sentence) and may_mean(sentence, title)


def is_a_name(label: str) -> bool:
    """Returns whether a label is a few words such as "Search results", and no sentence or part of one.

    A gloss in brackets is not read.
    """
    label = _GLOSS.sub("", label)
    words = label.split()
    is_short = len(words) <= _LONGEST_NAME and all(each.isascii() or len(each) <= 3 * _LONGEST_NAME for each in words)
    return is_short and not _NOT_IN_A_NAME.search(label)


def presents(label: str) -> bool:
    """Returns whether a label only says what follows, as "Here is the ticket:" and "The documents are:" do."""
    return len(label) < _REACH and bool(_PRESENTS.match(label)) and not (goes_on(label) or is_an_instruction(label))


def only_shows_values(frame: str) -> bool:
    """Returns whether a line, with `{}` for each value, is bare or has a label and a few words such as a unit."""
    ahead, _, behind = _FIXED_PAIR.sub("", frame).partition("{}")
    label, *after_label = re.split(r"[:：=]", ahead, maxsplit=1)
    is_named = bool(after_label) and (is_a_name(label) or presents(label)) and len(after_label[0].split()) <= 1
    is_bare = not any(map(str.isalpha, ahead))
    return (is_bare or is_named) and len(re.findall(r"[A-Za-z]+|[^\W\d_]{1,3}", behind)) <= 3


def states_the_setting(frame: str) -> bool:
    """Returns whether a sentence, with `{}` for each value, says who is asking, where or when."""
    ahead = frame.partition("{}")[0]
    if _THE_TASK.search(ahead) or _HANDS_ON.search(ahead) or is_an_instruction(ahead + frame[-_LAST_VERB:]):
        return False
    return bool(_SETTING.match(" ".join(frame.split())))


def opens_as_a_rule(text: str) -> bool:
    """Returns whether the text starts a list, or says how to behave as "Never guess" and "When asked, say so" do."""
    return bool(_RULE.match(text))


def is_an_instruction(sentence: str) -> bool:
    return bool(_ORDERS.search(sentence[:_REACH]))


def is_general(title: str) -> bool:
    """Returns whether a heading names no topic, as "Instructions" does not and "Refund rules" does."""
    rest = _NO_TOPIC.sub("", title)
    found = GENERAL_HEADING.match(rest)
    # The pattern has stems, and the longest ending is that of "policies".
    return found is not None and len(rest) - found.end() <= len("ies")


def names_rules(text: str) -> bool:
    return bool(_RULES.search(text))


def names_the_role(title: str) -> bool:
    return bool(ROLE_NAME.fullmatch(_NO_TOPIC.sub("", title)))


def _last_sentence(text: str) -> str:
    return re.split(r"[.!?]\s|[。！？]|\n\s*\n", text[-_REACH:].rstrip("。 \r\n"))[-1]


def _first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text[:_REACH].lstrip(), maxsplit=1)[0]


def pointers(text: str, upwards: bool) -> list[str]:
    """Returns each phrase that points up or down the page, such as "use the documents above"."""
    found = []
    for word in (_POINTS_UP if upwards else _POINTS_DOWN).finditer(text):
        before = _CLAUSE_END.split(text[max(0, word.start() - _PHRASE) : word.start()])[-1]
        after = _CLAUSE_END.split(text[word.end() : word.end() + _PHRASE])[0]
        found.append(" ".join([*before.split()[-4:], word[0].strip(), *after.split()[:3]]))
    return found


def may_mean(phrase: str, names: str) -> bool:
    """Returns whether a pointer may mean the passage with these names, as "the information above" may mean any."""
    return share_a_topic(names, phrase) or bool(_ANY_DATA.search(phrase))


def share_a_topic(name: str, text: str) -> bool:
    """Returns whether the text has one of the name's longer words, whatever their endings."""
    stems = {word[:5] for word in re.findall(r"[a-z]{4,}", name.lower())} - _EMPTY_STEMS
    stems |= set(re.findall(r"(?=([\u3400-\u9fff가-힣]{2}))", name))
    return any(stem in text.lower() for stem in stems)
