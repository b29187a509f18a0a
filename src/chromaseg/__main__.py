"""Lets `python -m chromaseg` run the command."""

from chromaseg.cli import main

main()
