"""The words for what is assumed about the next call."""

from workbench.layout.next_call.assumptions import Assumed
from workbench.report.sentences import Sentences

SENTENCES: Sentences = {
    Assumed.NEW_QUESTION: "The last user message is new on every call.",
    Assumed.SAME_CONTEXT: "The long message before the question is the same on every call.",
    Assumed.GROWS: "The conversation goes on: the next call keeps all of this and adds a turn like the last.",
    Assumed.CACHE_KEY_CHANGES: "The cache key “{value}” changes {rate:when}.",
    Assumed.VALUE_CHANGES: "The {kind} “{value}” changes {rate:when}.",
    Assumed.OTHER_SESSION: "The {kind} “{value}” changes: the next call is another session's.",
    Assumed.OTHER_USER: "The {kind} “{value}” changes: the next call is another user's.",
}
