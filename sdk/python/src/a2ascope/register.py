"""The preload for code that `a2ascope-run` does not start: `import a2ascope.register`, before the agent is built."""

from . import start

__all__: list[str] = []

start()
