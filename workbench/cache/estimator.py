"""The one owner of rules, token counts and calibration. Nothing else in the program remembers any of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from workbench.cache import vocabulary
from workbench.cache.calibration import Calibration
from workbench.cache.prepare import build_prompt
from workbench.cache.prompt import Counts, Prompt
from workbench.cache.providers import provider_stated_by
from workbench.cache.rulebook import Rulebook
from workbench.cache.tokens import TokenCounter, calibrated
from workbench.core.block import Outline
from workbench.core.request import Dialect, Request
from workbench.core.rules import Provider, Rules


@dataclass(frozen=True, eq=False)
class Estimator:
    """Turns requests into prompts for the simulator. Its answers never change, and threads can share it.

    Making one reads nothing: the rule files and the vocabulary are read when they are first needed. A method that
    would change an answer returns another estimator, which shares whatever remembered work still holds.
    """

    _rulebook: Rulebook = field(default_factory=Rulebook)
    _counter: TokenCounter = field(default_factory=lambda: TokenCounter(vocabulary.path()))
    _calibrations: Mapping[tuple[str, str], Mapping[int, Calibration]] = field(default_factory=dict)
    """What measurements said, by provider and model, and then by a block's digest."""

    @property
    def providers(self) -> Mapping[str, Provider]:
        """The built-in providers, and those of the user's rule file."""
        return self._rulebook.providers

    def provider_at(self, url: str | None) -> str | None:
        """Returns the provider that is known to serve this URL."""
        return self._rulebook.provider_at(url)

    def rules_for(self, request: Request, marked: bool = False) -> Rules:
        """`marked` says that the body has markers, which switches some gateways to another kind of caching."""
        provider = request.provider or self.provider_at(request.url) or provider_stated_by(request)
        return self.rules_of(provider, request.model_id, request.dialect, request.url, marked)

    def rules_of(
        self,
        provider: str | None,
        model: str | None,
        dialect: Dialect | None,
        url: str | None = None,
        marked: bool = False,
    ) -> Rules:
        """Whatever is not given is inferred from the rest."""
        return self._rulebook.rules_of(provider, model, dialect, url, marked)

    def prepare(self, outline: Outline, rules: Rules | None = None, similar: Prompt | None = None) -> Prompt:
        """Returns the request as its provider's cache sees it, or as the cache that `rules` describes would.

        A `similar` prompt, such as the last one of the conversation, saves time and changes nothing.
        """
        marked = any(outline.blocks[index].markers for index in outline.notable)
        return build_prompt(self, outline, rules or self.rules_for(outline.request, marked), similar)

    def count(self, outline: Outline, rules: Rules, unseen: frozenset[int] = frozenset()) -> Counts:
        """Estimates the tokens of each block. Those in `unseen` are not part of the prompt."""
        counts = self._counter.count(outline, rules, unseen)
        by_digest = self._calibrations.get((rules.provider, rules.model))
        return calibrated(counts, outline, by_digest) if by_digest else counts

    def calibrated(self, prompt: Prompt, measured_tokens: int) -> Self:
        """Returns an estimator that gives this prompt its measured size, and scales its near edits alike."""
        outline, rules = prompt.outline, prompt.rules
        calibration = Calibration.between(self._counter.count(outline, rules, prompt.unseen).total, measured_tokens)
        model = rules.provider, rules.model
        by_digest = {**self._calibrations.get(model, {}), **dict.fromkeys(outline.digests, calibration)}
        return replace(self, _calibrations={**self._calibrations, model: by_digest})

    def without_vocabulary(self) -> Self:
        """Returns an estimator that counts roughly, so that a window can paint before the vocabulary has loaded."""
        return replace(self, _counter=TokenCounter(None), _calibrations={})

    def with_vocabulary(self) -> Self:
        """Returns an estimator that uses the vocabulary, if it is there. It drops calibrations of rougher counts."""
        return replace(self, _counter=TokenCounter(vocabulary.path()), _calibrations={})

    def with_current_rules(self) -> Self:
        """Returns this estimator, or a new one if the user's rule file has changed since this one was made."""
        return replace(self, _rulebook=Rulebook()) if self._rulebook.is_outdated() else self
