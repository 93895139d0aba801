import re
from argparse import REMAINDER, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Mapping
from urllib.parse import urlsplit

from ..record.resource import SDK_VERSION
from ..wire.json import attempt


def _is_web_url(text: str) -> bool:
    url = attempt(lambda: urlsplit(text))
    return bool(url and url.scheme in ("http", "https") and url.hostname and attempt(lambda: url.port != 0))


# What each flag has to be, and how to tell.
_CHECKS = {
    "name": ("a name", str.strip),
    "endpoint": ("a URL such as http://127.0.0.1:4318", _is_web_url),
    "capture-route": ("a path such as /prompt", re.compile(r"\s*(/[^,]*)?(,\s*(/[^,]*)?)*").fullmatch),
    "break-deadlocks": ("true or false", re.compile(r"(?i)\s*(1|true|on|yes|0|false|off|no)\s*").fullmatch),
    "max-depth": ("a whole number from 1", re.compile(r"\s*[1-9][0-9]{0,5}\s*").fullmatch),
}


def read_arguments(arguments: list[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """The command, and the variables that the flags stand for. Exits with code 2 if either is wrong."""
    parser = _make_parser()
    given = vars(parser.parse_args(arguments))
    command = given["command"][1:] if given["command"][:1] == ["--"] else given["command"]
    if not command:
        parser.error("a command is needed, as in: a2ascope-run -- python agent.py")
    variables = {}
    for flag, (expected, is_valid) in _CHECKS.items():
        variable = f"A2ASCOPE_{flag.upper().replace('-', '_')}"
        value = given[flag.replace("-", "_")]
        text = ",".join(value) if isinstance(value, list) else (env.get(variable) or None) if value is None else value
        if text is None:
            continue
        if not is_valid(text):  # type: ignore[operator]
            parser.error(f'{variable if value is None else f"--{flag}"} should be {expected}, not "{text}"')
        variables[variable] = text
    return command, variables


def _make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="a2ascope-run",
        usage="%(prog)s [options] -- COMMAND...",
        description="Run a Python agent instrumented, with no change to its code.",
        epilog=(
            "Each flag has a variable: --max-depth is A2ASCOPE_MAX_DEPTH.\n\n"
            "example:\n  a2ascope-run --name weather -- uvicorn agent:app --workers 4"
        ),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--version", action="version", version=SDK_VERSION)
    add("--name", help="the agent's name, in place of its card's")
    add("--endpoint", metavar="URL", help="the collector's address (default: http://127.0.0.1:4318)")
    add(
        "--capture-route",
        metavar="PATH",
        action="append",
        help="also record the bodies of this ordinary route; may be repeated",
    )
    add(
        "--break-deadlocks",
        action="store_const",
        const="1",
        help="let the collector abort this agent's calls to break a deadlock",
    )
    add("--max-depth", metavar="NUMBER", help="refuse to send a message past this depth of delegation")
    add("command", nargs=REMAINDER, metavar="COMMAND", help="the program to run, and its arguments")
    return parser
