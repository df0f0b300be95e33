"""What a conversion left out or had to change."""

from functools import partial
from typing import Any

from workbench.core.figures import capitalised
from workbench.core.remark import Remark
from workbench.dialects.neutral import LossKind
from workbench.report.sentences import Sentences, words

_CLAUSES = {
    LossKind.SETTING: "The setting {name} is left out",
    LossKind.SETTING_REFUSED: "The setting {name} is left out, as {model} would refuse it",
    LossKind.FORCED_CHOICE: "{model} cannot be forced to call a tool, so {name} leaves the choice to the model",
    LossKind.NAMED_CHOICE: "{model} cannot be told which tool to call, so {name} asks for any tool",
    LossKind.THINKING_BUDGET: "{model} takes no thinking budget, so its thinking is adaptive",
    LossKind.PREFILL: "The assistant's text at the end is left out, as {model} takes no prefill",
    LossKind.STRICT_REFUSED: "{model} takes no strict tools in {dialect.label}, so that flag is left out",
    LossKind.REASONING_OFF: "The setting {name} becomes none, as {model} needs that for tools in {dialect.label}",
    LossKind.REASONING_ADDED: "{model} wants its earlier reasoning back, so each reply gets a blank reasoning_content",
    LossKind.DIALECT_IN_DOUBT: "{model} may refuse this request in {dialect.label}",
    LossKind.MESSAGE_FIELD: "The field {name} of a message is left out",
    LossKind.CALL_ID: "A tool call gets a new id, as its own is used twice or does not suit every API",
    LossKind.HEADER: "The header {name} is left out",
    LossKind.LIMIT_ADDED: "{dialect.label} needs {name}, so replies are now cut off at {tokens:,} tokens",
    LossKind.BLOCK: "A block of the type {type} is left out",
    LossKind.FIELD: "The field {name} of a block of the kind {kind} is left out",
    LossKind.EMPTY_TEXT: "An empty text block is left out",
    LossKind.THINKING: "A thinking block is left out, as only the provider that wrote it can read it",
    LossKind.SYSTEM_JOINED: "A system block is joined to the one before it, as {dialect.label} takes only one",
    LossKind.SYSTEM_MESSAGE: "A system message inside the conversation becomes the user's text",
    LossKind.UNREADABLE_MEDIA: (
        "A block of the kind {kind} is left out: only images and PDFs, inline or at a URL, carry over"
    ),
    LossKind.MEDIA_BY_URL: "A block is left out, as {dialect.label} takes no {mime} by URL",
    LossKind.MEDIA_FROM_ROLE: "A block is left out, as {dialect.label} takes no {mime} from the {role}",
    LossKind.BUILT_IN_TOOL: "The tool {name} is left out, as it is not a plain function",
    LossKind.STRICT_FLAG: "{dialect.label} has no strict tools, so that flag is left out",
    LossKind.ARGUMENTS_WRAPPED: "The input of a call to {name} is not a JSON object, so it is put under the key input",
    LossKind.THOUGHT_SIGNATURE: "A replayed tool call has no thought signature, which Gemini 3 and later may ask for",
    LossKind.RESULT_PART: "A part of a tool result that is neither text, an image nor a PDF is left out",
    LossKind.RESULT_MEDIA: "An image or file in a tool result is left out, as {dialect.label} cannot take it there",
    LossKind.RESULT_ERROR_FLAG: "{dialect.label} cannot flag a tool result as an error, so only its text says so",
    LossKind.RESULT_VARIABLES: "A tool result loses its variables and its file, and holds the first sample's text",
    LossKind.NO_BREAKPOINTS_ON_PROVIDER: "The breakpoints are left out, as {model} takes none on this provider",
    LossKind.NO_BREAKPOINTS_IN_DIALECT: "The breakpoints are left out, as {model} takes none in this dialect",
    LossKind.BREAKPOINTS_ADDED: "{source} cached without being asked. {model} does not, so breakpoints are added",
    LossKind.BREAKPOINT_DROPPED: "{reason}, so that breakpoint is left out",
    LossKind.BREAKPOINT_MOVED: "{reason}, so that breakpoint moves up",
    LossKind.TOO_MANY_BREAKPOINTS: "{model} takes {most} breakpoints, so only the last are kept",
    LossKind.NO_LONG_LIFETIME: "{model} has no long lifetime here, so the cache lasts {lifetime.label}",
}


def _sentence(clause: str, /, times: int, **facts: Any) -> str:
    if "source" in facts:
        facts["source"] = facts["source"] or "The model"
    if isinstance(facts.get("reason"), Remark):
        facts["reason"] = capitalised(words(facts["reason"]))
    return clause.format(**facts) + (f" ({times} times)." if times > 1 else ".")


SENTENCES: Sentences = {kind: partial(_sentence, clause) for kind, clause in _CLAUSES.items()}
