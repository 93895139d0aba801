"""From records to the collector. It knows nothing of calls, and `a2ascope-run` uses it too."""
