"""What-if questions. Each uses up the in-process cluster that it is given."""

from collections.abc import Callable

Say = Callable[[str], None]  # is told how far a question has got


def quietly(standing: str) -> None:
    pass
