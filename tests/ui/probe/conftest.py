from tests.probe.fixtures import forgetful, provider, standing_in, wire
from tests.probe.gemini_caches.fake_gemini import gemini

__all__ = ["forgetful", "gemini", "provider", "standing_in", "wire"]
