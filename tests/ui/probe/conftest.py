from tests.probe.fixtures import forgetful, provider, standing_in, wire

__all__ = ["forgetful", "provider", "standing_in", "wire"]
