"""Prints the Python package's public surface, in the form that facts.ts describes."""

import ast
import inspect
import re
from importlib.util import find_spec

import a2ascope
from a2ascope.hooks.blocks import Block, Plan
from a2ascope.hooks.hand_off import HandOff
from a2ascope.runner.arguments import _make_parser

PROTOCOL = {"__enter__", "__exit__", "__aenter__", "__aexit__"}


def describe(subject, function):
    signature = inspect.signature(function)
    print(f"{subject} : returns {written(signature.return_annotation)}")
    for place, parameter in enumerate(signature.parameters.values()):
        if parameter.name == "self":
            continue
        if parameter.kind is not parameter.KEYWORD_ONLY:
            print(f"{subject} : argument {place + 1} is {parameter.name}")
        for choice in choices(ast.parse(written(parameter.annotation), mode="eval").body):
            print(f"{subject}.{parameter.name} : {choice}")
        if parameter.default is parameter.empty:
            print(f"{subject} ! requires {parameter.name}")
        else:
            print(f"{subject}.{parameter.name} : by default {parameter.default!r}")


def choices(union):
    return choices(union.left) + choices(union.right) if isinstance(union, ast.BinOp) else [ast.unparse(union)]


def written(annotation):
    """The same on every version of Python, and whether or not a module's annotations are evaluated."""
    text = annotation if isinstance(annotation, str) else getattr(annotation, "__name__", str(annotation))
    union = getattr(annotation, "__args__", None)
    return " | ".join(map(written, union)) if union else text


for name in a2ascope.__all__:
    describe(f"{name}()", getattr(a2ascope, name))

# Users are handed these, and never import them.
for returned in (Block, Plan, HandOff):
    for name, method in inspect.getmembers(returned, inspect.isfunction):
        if name in PROTOCOL:
            print(f"{returned.__name__} : has {name}")
        elif not name.startswith("_"):
            describe(f"{returned.__name__}.{name}()", method)

if find_spec("a2ascope.register"):
    print("a2ascope.register : module")

parser = _make_parser()
for flag in re.findall(r"^ +(--[\w-]+(?: [A-Z]+)?)(?=  |$)", parser.format_help(), re.MULTILINE):
    print(f"{parser.prog} : {flag}")
