"""`run.py EXAMPLE [--fault NAME]`."""

import argparse
import os
import runpy
import signal
import sys
from pathlib import Path
from typing import Any

from . import user
from .stage import Stage, StageError

EXAMPLES = Path(__file__).parent.parent
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    plays = {path.parent.name: runpy.run_path(str(path)) for path in sorted(EXAMPLES.glob("*/play.py"))}
    options = _parser(plays).parse_args()
    endpoint = options.endpoint.rstrip("/")
    try:
        user.get(f"{endpoint}/healthz")
    except (OSError, ValueError) as error:
        sys.exit(f"No collector answers at {endpoint} ({error}). Start `a2ascope serve`, or give --endpoint.")

    # A fault needs a model that does as it is told.
    is_scripted = options.fault is not None or not os.environ.get("OPENAI_API_KEY")
    if not is_scripted:
        print("OPENAI_API_KEY is set, so the agents use a real model.", flush=True)
    stage = Stage(EXAMPLES / options.example, endpoint, is_scripted=is_scripted, own_otel=options.otel)
    for number in STOP_SIGNALS:
        signal.signal(number, _interrupt)
    try:
        print(f"Starting the agents. Watch them at {endpoint}/conversations. Ctrl-C stops them.", flush=True)
        plays[options.example]["play"](stage, options.fault)
        print("The user is done. The agents stay up until Ctrl-C.", flush=True)
        signal.pause()
    except KeyboardInterrupt:
        pass
    except (StageError, OSError) as error:
        sys.exit(str(error))
    finally:
        _ignore_stop_signals()
        stage.close()


def _interrupt(*_: object) -> None:
    _ignore_stop_signals()
    raise KeyboardInterrupt


def _ignore_stop_signals() -> None:
    """A second Ctrl-C, or the copy that npm passes on, must not cut the cleaning up short."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _parser(plays: dict[str, dict[str, Any]]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Runs an example's agents under a2ascope, and plays their user.")
    examples = parser.add_subparsers(dest="example", required=True)
    for name, play in plays.items():
        example = examples.add_parser(name, help=play["__doc__"], description=play["__doc__"])
        example.add_argument("--fault", choices=play["FAULTS"], help="stage a fault")
        example.add_argument(
            "--endpoint",
            default=os.environ.get("A2ASCOPE_ENDPOINT") or "http://127.0.0.1:4318",
            help="the collector (default: %(default)s)",
        )
        example.set_defaults(otel=None)
        if "OTEL_KINDS" in play:
            example.add_argument("--otel", choices=play["OTEL_KINDS"], help="give the agents their own OpenTelemetry")
    return parser
