"""Tells whether a label is about a user or names retrieved text, in English, Korean, Japanese and Chinese."""

import re

from workbench.core.patterns import compiled

_RETRIEVED = compiled(
    r"\b(?:context|documents?|docs?|sources|results|retrieved|excerpts|snippets|passages|articles|history)\b"
    r"|검색|참고|문서|検索|参考|文書|检索|搜索|文档|上下文"
)
_PER_USER = compiled(
    r"\b(?:users?|customers?|clients?|members?|students?|patients?|players?|candidates?|employees?|shoppers?|guests?"
    r"|callers?|accounts?|profile|preferences|memory|memories|orders?|cart|subscription|name|e-?mail|location"
    r"|time ?zone|locale|tier|tenant|workspace|environment|env|directory|session)\b"
    r"|고객|사용자|회원|프로필|이름|주문|기억|顧客|お客様|ユーザー|会員|プロフィール|名前|氏名|注文|用户|客户|会员|姓名|订单|记忆"
)
NAMES_USER = compiled(
    r"\b(?:(?:talking|speaking|chatting) (?:to|with)|(?:are|currently) (?:helping|assisting)"
    r"|(?:user|customer)(?:['’]s)? (?:\w+ )?(?:name|location|time ?zone|language) is|user is (?:called|named|located))"
    r" (?![a-z]+ )(?=\S)|(?:고객|사용자)의? 이름은 |(?:ユーザー|お客様)の名前は|用户的?(?:名字|姓名)是"
)
"""It ends where a sentence such as "You are talking to Dana" starts to describe its user."""


def names_data(label: str) -> bool:
    words = _words(label)
    return bool(_RETRIEVED.search(words) or _PER_USER.search(words))


def is_about_user(label: str) -> bool:
    """A user's profile is about the user, and a user's question is not."""
    words = _words(label)
    return bool(_PER_USER.search(words)) and not re.search(r"\b(?:query|question|input|message|request)", words)


def _words(label: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", label).lower()
