"""Dialogs for Gemini's explicit caches."""

from workbench.ui.probe.gemini_caches.dialog import manage_caches

__all__ = ["manage_caches"]
