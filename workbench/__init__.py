"""Prompt Workbench: how much of a request the provider reads from its prompt cache, and why not all."""
