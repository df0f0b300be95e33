"""The words for why a provider refuses a request. Each is a clause, which can also stand alone once capitalised."""

import json
from functools import partial

from workbench.core.tree import JsonPath, place
from workbench.dialects.rejection_kinds import RejectionKind
from workbench.report.sentences import Sentences

_CANNOT_MARK = "a breakpoint cannot go on "

_REFUSED = {
    "dialect": "this dialect",
    "tools": "tools in this dialect",
    "temperature_above_1": "a temperature above 1",
    "top_p_with_temperature": "top_p beside a temperature",
    "thinking_budget": "a thinking budget",
    "forced_tool_choice": "a forced tool choice",
    "named_tool_choice": "a tool choice that names a tool",
    "strict_tools": "strict tools in this dialect",
    "prefill": "a conversation that ends with the assistant's text",
    "calls_without_reasoning": "a turn with tool calls and no reasoning_content",
    "max_tokens": "max_tokens, and takes max_completion_tokens instead",
}


def _model_refuses(condition: str, /, model: str, name: str, path: JsonPath) -> str:
    thing = _REFUSED.get(name) or (name.replace("=", " set to ") if "=" in name else place(path))
    return f"{model} refuses {thing}{condition}"


SENTENCES: Sentences = {
    RejectionKind.TAKES_NO_BREAKPOINTS: lambda model: (
        f"{model or 'this model'} takes no breakpoints here: the provider decides what it caches"
    ),
    RejectionKind.MARKER_REFUSED: "{model} refuses a request that has a {key}",
    RejectionKind.ON_TOOL: "{subject} takes no breakpoint on a tool definition",
    RejectionKind.ON_DEFERRED_TOOL: _CANNOT_MARK + "a deferred tool",
    RejectionKind.ON_INSTRUCTIONS: _CANNOT_MARK + "instructions: move them into a developer message",
    RejectionKind.ON_THINKING: _CANNOT_MARK + "a thinking block",
    RejectionKind.ON_EMPTY_MESSAGE: _CANNOT_MARK + "a message that has no content",
    RejectionKind.ON_EMPTY_TEXT: _CANNOT_MARK + "an empty text block",
    RejectionKind.ON_EMPTY_RESULT: _CANNOT_MARK + "a tool result that has no text or parts",
    RejectionKind.ON_MALFORMED_BLOCK: _CANNOT_MARK + "a malformed block",
    RejectionKind.ON_CITATION: _CANNOT_MARK + "a citation: mark its text block",
    RejectionKind.ON_MESSAGE: "the marker {key} belongs on a content block, not on the message",
    RejectionKind.ON_REPLY: "OpenAI takes no breakpoint on the assistant's text",
    RejectionKind.ON_OTHER_CONTENT: "a breakpoint can only go on text, an image, a file or a tool result",
    RejectionKind.MALFORMED_MARKER: lambda key, right: f"the marker {key} should be {json.dumps(right)}",
    RejectionKind.UNKNOWN_LIFETIME: lambda asked, model, offered: (
        f"the value {asked} is not a lifetime that {model} takes here ({', '.join(each.name for each in offered)})"
    ),
    RejectionKind.AUTOMATIC_REFUSED: "this endpoint refuses top-level cache_control: mark the last block",
    RejectionKind.TOO_MANY_BREAKPOINTS: "there are {count} breakpoints, and the limit is {most}",
    RejectionKind.NO_SLOT_FOR_AUTOMATIC: "automatic caching needs a breakpoint, and all {count} are in use",
    RejectionKind.AUTOMATIC_LIFETIME_DIFFERS: "the last block's lifetime differs from automatic caching's",
    RejectionKind.LONG_AFTER_SHORT: "a {long.label} breakpoint must come before every {short.label} one",
    RejectionKind.MODEL_REFUSES: partial(_model_refuses, ""),
    RejectionKind.MODEL_REFUSES_WHILE_REASONING: partial(_model_refuses, " while it reasons"),
    RejectionKind.NOT_IN_VERSION: "API version {version} refuses {key}",
    RejectionKind.NOT_IN_PREWARM: "a pre-warm (max_tokens 0) cannot set {path:place} this way",
    RejectionKind.NO_SYSTEM_MESSAGES: "{model} takes no system message inside the conversation",
    RejectionKind.MISPLACED_SYSTEM_MESSAGE: (
        "a system message must follow a user turn, and come last or before an assistant turn"
    ),
    RejectionKind.NO_EXPLICIT_CACHES: "{model} has no explicit caching, so it takes no cachedContent",
    RejectionKind.HELD_BY_CACHE: "the field {key} cannot be sent with cachedContent: put it in the cache",
}
