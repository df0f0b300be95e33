from tests.probe.gemini_caches.fake_gemini import gemini

__all__ = ["gemini"]
