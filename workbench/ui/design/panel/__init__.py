"""The parts of the right-hand panel."""
