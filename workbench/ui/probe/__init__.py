"""The Probe view: real calls, and their counts beside the prediction."""
