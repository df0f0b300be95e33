"""Gemini's explicit caches: a stored prefix that requests name, and that is paid for by the hour."""

from workbench.probe.gemini_caches.cache import Cache
from workbench.probe.gemini_caches.draft import Draft, draft_cache, draft_for
from workbench.probe.gemini_caches.manage import create, delete, extend, fetch, list_caches, temporary_cache

__all__ = [
    "Cache",
    "Draft",
    "create",
    "delete",
    "draft_cache",
    "draft_for",
    "extend",
    "fetch",
    "list_caches",
    "temporary_cache",
]
