"""These patterns find the words that tell a changing value from fixed content. They are for `lowered` text."""

from workbench.core.patterns import compiled
from workbench.diagnose.volatile.values import START, UUID, VolatileKind

_NOW_WORDS = (
    "now|today|currently|it is|it's|it’s|heute|jetzt|es ist|aujourd'hui|aujourd’hui|nous sommes|il est|hoy|ahora|hoje"
    "|agora|oggi|сегодня|сейчас|오늘|지금|현재|금일|現在|今日|本日|只今|今は|今天|现在|当前|當前|目前"
)
_TIME_WORDS = (
    "timestamp|datetime|time|date|day|month|clock|utc|generated|rendered|refreshed|as of"
    "|datum|uhrzeit|zeit|heure|fecha|hora|data|дата|время|날짜|일자|일시|시각|시간|日付|日時|時刻|時間|日期|时间"
)
_FILLER = (
    r"(?:[ \t:：=,、，\"'`*_>\[\]|–—-]|\([^()\n]{1,24}\)|\(|\\?\r?\n"
    r"|(?:is|the|at|on|it|now|today|currently|right|here|utc|iso|local|and|time|date|ist|der|est|le|es|el|é"
    r"|actual|actuelle|atual)(?![a-z])|(?:in|for|formatted) [0-9a-z/_-]{2,24}(?: [0-9a-z'’]{2,12}){0,3}?(?=,? is |:)"
    r"|[은는이가はの是为為的]|및|와|과){0,14}"
)
_OWNERS = {
    VolatileKind.REQUEST_ID: "request|req|trace|traceparent|span|correlation|invocation|call|message|turn"
    "|요청|リクエスト|请求",
    VolatileKind.SESSION_ID: "session|sess|conversation|conv|thread|chat|run|job|task|ticket"
    "|세션|대화|セッション|会話|会话|对话",
    VolatileKind.USER_ID: "user|usr|uid|customer|account|member|visitor|device"
    "|사용자|고객|회원|유저|ユーザー|顧客|用户|客户",
    VolatileKind.HASH: "nonce|cch|cachebuster|cache-buster|hash|uuid|guid",
}
OWNER_KINDS = {word: kind for kind, words in _OWNERS.items() for word in words.split("|")}
_ID_WORD = r"(?:['’]s)?[ _.-]?(?:identifier|uuid|id|token|key|e-?mail|number|no\.|#|아이디|번호|番号|编号)"

NOW_WORDS = frozenset(_NOW_WORDS.split("|"))

# TIME_CUE and NAMED_ID start with plain words, which lets the engine skip most positions.
TIME_CUE = (
    rf"({_NOW_WORDS}|{_TIME_WORDS})(?![a-z]){_FILLER}(?<![0-9a-z])"
    r"(?=(?:[^\W\d]{1,10}+[.,]?+ {0,2}+){0,3}[0-9]|[^\W\d]{1,3}〇)"
)
"""A match ends where a date or a time may start."""
NAMED_ID = (
    rf"({'|'.join(OWNER_KINDS)})(?P<id_word>{_ID_WORD})?(?P<gap>(?:[ \t:：=\"'`*>#(\[–—]|is |[은는は是]){{1,8}}|(?<=#))"
    r"(?P<id>[\w.+-]{1,64}@[a-z0-9.-]{2,64}[a-z]|(?=[a-z_.-]{0,40}[0-9])[0-9a-z][0-9a-z_.-]{0,126}[0-9a-z]"
    r"|(?!your|the|[a-z]{0,20}_id)[a-z]{1,20}_[a-z_]{2,40}\b)"
)
BARE_ID = (
    rf"{START}(?:(?P<uuid>{UUID})|(?P<owner>req|sess|conv|thread|run|usr|user)[_-](?=[a-z]{{0,40}}\d)"
    r"[0-9a-z]{8,64}(?![0-9a-z-])|(?=[a-f]{0,40}\d)[0-9a-f]{12,64}\b)"
)
NEAR_A_VALUE = compiled(r"[0-9@_〇](?>[^0-9@_〇]{0,300}+[0-9@_〇])*+")
RANDOM = compiled(rf"{UUID}|\d{{6,}}|(?=\D*\d)[0-9a-f]{{7,}}|(?=.{{8}})(?:[a-z]{{1,8}}[_-])?\w*\d[a-z]+\d\w*")
SHORT_CODE = compiled(r"(?:[a-z]{1,8}[_-])?[0-9a-f]{4,}")
LONG_AGO = compiled(r"(?<![\d:+-])(?:19\d\d|20[01]\d|202[0-2])(?!\d)")
"""No request that could be cached was sent in these years."""
RANGE = compiled(r" ?(?:[-–~]|to|부터|から) ?\d|부터|까지|から|まで")
HAS_SECONDS = compiled(r"\d:\d\d:\d\d|[초秒]|\dt\d{6}|\b1[5-9]\d{8}")
LOG_LEVEL = compiled(r"\W{0,3}(?:error|warn|info|debug)")

THIS_CALL = compiled(
    r"\b(?:request|session|conversation|chat|prompt|context|snapshot|current|now|as of|ts|date and time)\b|_at\b"
    r"|접속|요청|세션|기준"
)
"""In the sentence of a timestamp, these words mean that it is the time of the call."""

PRESENT = compiled(
    r"\b(?:current|today|local|now|present|server|system|request|user's|their|utc|unix|wall|aktuell|heutig|actual|текущ)"
    r"|현재|오늘|지금|금일|요청|서버|기준|現在|只今|今日|本日|今天|现在|当前|當前|北京|系统"
)
"""Ahead of `time` or `date`, these make it the present one."""

FIXED = compiled(
    r"e\.g|\b(?:examples?|for instance|such as|sample|suppose|imagine|pretend)(?![a-z])|예[:)]|예시|예를|例"
    r"|(?:\b(?:like|format(?:ted)?|if|when|unless|effective|dated|signed|since|until|expir\w+|due|deadline|released?"
    r"|version|published|founded|born|cut-?off|created|updated|modified|revised|occurred|between|before|after|default)"
    r"(?![a-z])|형식|시행|계약|만료|개정|形式|格式|施行|契約|生效|合同)"
    r"(?!.*(?:, |current|local time|and today|time it is))"
)
"""Earlier in the sentence, these make a value an example or a matter of record."""

FIXED_AFTER = compiled(
    r"[\"'”’`)」 ]{0,3}(?:(?:[와과] )?같[은이]|처럼|(?:의 )?(?:형식|형태|포맷|양식|꼴)|のよう|の?(?:形式|フォーマット)"
    r"|这样|這樣|的?格式|format\b)(?![:：])"
)
"""Straight after a value, these make it an example. Korean and Japanese put the word there."""

OWN_FORMAT = compiled(r"(\b(?:current|today's|local)\b.{0,40}?)\bformat(?:ted)?\b")
"""In a label such as `The current time in ISO format is`, the word "format" does not introduce an example."""

LASTING = compiled(
    r"\b(?:tenant|org|organi[sz]ation|project|workspace|product|app|application|client|model|catalog|document|doc"
    r"|policy|template|prompt|store|database|dataset|index|folder|calendar|namespace|contract|commit|build|licen[sc]e"
    r"|feature|pull|key|sku|aws|billing|service|nil|sha\d*|md5|file|base|queue|subscription|page|assistant|agent|team|board"
    r"|channel|group)(?![a-z])|https?://|\]\("
)
"""The id of one of these things is the same on every call."""

SCRATCH = compiled(r"/(?:tmp|temp|scratch|sessions?|runs?|sandbox(?:es)?)\b|\\temp\\")
RECORD = compiled(
    r"(?m)^\W{0,4}(?:from|to|subject|author|title|version|location|venue|attendees|parties|signature|invoice)\W{0,3}:"
    r"|\b(?:agreement|contract|changelog|minutes of|memorandum|signed)\b|계약서|회의록|契約書|合同"
)
"""Near a bare `Date:`, these make it the date of a letter, a meeting or a contract."""

SURROUNDINGS = compiled(r"<(?:env|context|runtime|metadata|session)|(?:context|environment|runtime|session)\W{0,3}\n")
