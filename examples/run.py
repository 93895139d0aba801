"""Runs one of the Python examples, in that example's environment. See `python run.py --help`."""

from runner.cli import main

main()
