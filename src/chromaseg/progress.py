"""How long jobs report to their caller."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # Called with the number of steps done, and of all.
