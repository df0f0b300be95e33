"""A provider that is free and offline: the simulator behind each dialect's HTTP API."""

from workbench.probe.sandbox.server import Answer, Sandbox

__all__ = ["Answer", "Sandbox"]
