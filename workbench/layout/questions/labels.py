"""Tells from a label whether it stands over retrieved text, over facts about a user, or over instructions.

The words are English, Korean, Japanese and Chinese.
"""

import re

from workbench.core.patterns import compiled
from workbench.layout.example_words import EXAMPLE
from workbench.layout.passages.wording import leads_in
from workbench.layout.questions.suspicion import Suspicion

_RETRIEVED = compiled(
    r"\b(?:context|documents?|docs?|sources?|results?|retrieved|relevant|excerpts?|snippets?|passages?|chunks?"
    r"|articles?|references?|knowledge|evidence|transcripts?|history|conversations?|messages?|summary|data|text"
    r"|content|files?|code|query|question|input|state|status|information|report)\b"
    r"|검색|참고|문서|자료|문맥|컨텍스트|대화|본문|検索|参考|参照|文書|資料|コンテキスト|履歴|检索|搜索|文档|资料|上下文|历史"
)
_PER_USER = compiled(
    r"\b(?:users?|customers?|clients?|members?|students?|patients?|players?|candidates?|employees?|shoppers?|guests?"
    r"|callers?|accounts?|profile|preferences|memory|memories|orders?|cart|subscription|name|e-?mail|location"
    r"|time ?zone|locale|tier|tenant|workspace|environment|env|directory|session)\b"
    r"|고객|사용자|회원|프로필|이름|주문|기억|顧客|お客様|ユーザー|会員|プロフィール|名前|氏名|注文|用户|客户|会员|姓名|订单|记忆"
)
_INSTRUCTIONS = compiled(
    r"\b(?:rules?|guidelines?|guidance|(?<!custom )instructions?|polic(?:y|ies)|principles|requirements|constraints"
    r"|format(?:ting)?|structure|schema|output|steps|process|workflow|tone|style|role|goal|handling|criteria|types"
    r"|tools?|examples?|how|when|if|must|should|your)\b"
    r"|규칙|지침|원칙|정책|형식|방법|응대|ルール|規則|方針|形式|手順|対応|规则|要求|准则|格式|步骤"
)
_ORDERS = compiled(
    r"\b(?:you (?:must|should|will|can|may|are|need)|always|never|do not|don['’]t|must|should|avoid|ensure)\b"
    r"|(?:^|[-*.:] )(?:use|if|when|include|keep|be|provide|return|only)\b|하세요|마세요|하십시오|ください|请|不要|必须",
    re.MULTILINE,
)
_ADDRESSES_USER = compiled(
    r"\b(?:(?:talking|speaking|chatting) (?:to|with)|(?:are|currently) (?:helping|assisting)"
    r"|(?:user|customer)(?:['’]s)? (?:\w+ )?(?:name|location|time ?zone|language) is|user is (?:called|named|located))"
    r" (?![a-z]+ )(?=\S)|(?:고객|사용자)의? 이름은 |(?:ユーザー|お客様)の名前は|用户的?(?:名字|姓名)是"
)
_FORM_OF_ANSWER = compiled(r"(?i)\b(?:output|format|schema)\b|출력|형식|出力|形式|输出|格式")
_MOST_WORDS = 5
"""A longer label is a sentence, which counts only if it points at what follows."""
_BODY_READ = 600


def suspicion_of(label: str, body: str) -> Suspicion | None:
    """A heading such as "Memory" may also stand over instructions about memory, so the body must give no orders."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", label).lower()
    is_sentence = len(words.split()) > _MOST_WORDS
    if is_sentence and not leads_in(words):
        return None
    # "Follow the rules, and use the following documents" is about the documents.
    subject = re.split(r"\bfollowing\b|\bhere (?:is|are)\b", words)[-1]
    subject = " ".join(subject.split()[: _MOST_WORDS + 1]) if subject != words else words
    if _INSTRUCTIONS.search(subject) or len(_ORDERS.findall(body[:_BODY_READ].lower())) > len(body[:_BODY_READ]) // 400:
        return None
    is_personal = _PER_USER.search(subject) and not re.search(r"\b(?:query|question|input|message)", subject)
    is_handed_over = _RETRIEVED.search(subject) or words.startswith(("here is", "here are"))
    return Suspicion.PER_USER if is_personal else Suspicion.RETRIEVED if is_handed_over else None


def is_only_shown(title: str) -> bool:
    """Says whether a passage gives an example or the form of the answer, whose labels stand over nothing real."""
    return bool(EXAMPLE.match(title) or _FORM_OF_ANSWER.search(title))


def user_named_at(sentence: str) -> int | None:
    """Returns where a sentence such as "You are talking to Dana" starts to describe its user."""
    found = _ADDRESSES_USER.search(sentence[:_BODY_READ])
    return found.end() if found else None
