"""Finds a call that pastes a conversation into one text, as many agents do to have it summarised."""

import re
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from workbench.cache.prompt import Prompt
from workbench.core.block import Section
from workbench.diagnose.loss import NOTABLE_TOKENS
from workbench.diagnose.miss import CachedCall
from workbench.diagnose.shared_text import content_of

# A conversation is summarised soon after its last call, so only this many of the latest ones are tried.
_CONVERSATIONS_KEPT = 4
# This many messages, spread over the conversation, stand for all of it.
_MESSAGES_TRIED = 8
# A message is known by a run of characters that no way of quoting changes.
_PLAIN_RUN = re.compile(r"[^\"'\\<>&\n\t]{40,80}")


class PastedHistory(NamedTuple):
    source: CachedCall
    tokens: int
    """About this many tokens of the source's history are in the pasted text."""


@dataclass(eq=False)
class _CachedChat:
    cached: CachedCall
    prompt: Prompt

    @cached_property
    def excerpts(self) -> Sequence[str]:
        outline = self.prompt.outline
        messages = outline.section(Section.MESSAGES)
        blocks = [outline.blocks[index] for index in messages[:: 1 + len(messages) // _MESSAGES_TRIED]]
        return [run[0] for block in blocks if (run := _PLAIN_RUN.search(block.text or ""))]


class RecentConversations:
    """Remembers the last call of the latest conversations in one scope."""

    def __init__(self) -> None:
        self._latest: OrderedDict[int, _CachedChat] = OrderedDict()

    def add(self, conversation: int, cached: CachedCall, prompt: Prompt) -> None:
        self._latest[conversation] = _CachedChat(cached, prompt)
        self._latest.move_to_end(conversation)
        if len(self._latest) > _CONVERSATIONS_KEPT:
            self._latest.popitem(last=False)

    def pasted_in(self, prompt: Prompt, seconds: float) -> PastedHistory | None:
        """Returns the cached conversation with the same model that stands in the prompt's longest text."""
        if not self._latest or not prompt.outline.blocks:
            return None
        sizes = prompt.counts.blocks
        size = max(sizes)
        if size < 2 * NOTABLE_TOKENS:
            return None
        text = content_of([prompt.outline.blocks[sizes.index(size)]])
        for each in reversed(self._latest.values()):
            if (each.cached.expires or 0) < seconds or each.prompt.rules.model != prompt.rules.model:
                continue
            found = {excerpt for excerpt in each.excerpts if excerpt in text}
            # One message alone may be a document that both calls were given, or a task that was handed on.
            if len(found) > 2 and 2 * len(found) > len(each.excerpts):
                head = each.prompt.tokens_before(each.prompt.outline.section(Section.MESSAGES).start)
                return PastedHistory(each.cached, min(size, each.cached.stored - head))
        return None
