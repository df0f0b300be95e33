"""One policy for each way in which a provider matches a request against its cache.

Code outside `workbench.cache` asks a policy what it wants to know, and never which policy it has.
"""

from functools import lru_cache

from workbench.cache.policies.base import CacheReason, Policy
from workbench.cache.policies.breakpoints import ImplicitPolicy, LookbackPolicy
from workbench.cache.policies.prefixes import NoCachePolicy, PrefixPolicy, UnitPolicy
from workbench.core.rules import Matching, Rules

__all__ = ["CacheReason", "Policy", "policy_for"]


@lru_cache(maxsize=256)
def policy_for(rules: Rules) -> Policy:
    match rules.matching:
        case Matching.BREAKPOINTS:
            return ImplicitPolicy(rules) if rules.implicit else LookbackPolicy(rules)
        case Matching.PREFIX:
            return PrefixPolicy(rules)
        case Matching.UNITS:
            return UnitPolicy(rules)
        case Matching.NONE:
            return NoCachePolicy(rules)
