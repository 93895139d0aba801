"""The parts of `a2ascope-run`."""
