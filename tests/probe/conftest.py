from tests.probe.fixtures import forgetful, provider, wire

__all__ = ["forgetful", "provider", "wire"]
