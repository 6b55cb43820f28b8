"""Lets a busy stream gather its changes, since waking a process for a few costs it more than handling them."""

import asyncio

BUSY_FROM = 4  # changes in one write
SECONDS_PER_CHANGE = 0.002
LONGEST_PAUSE_SECONDS = 0.03


async def pause_after(changes: int) -> None:
    """A quiet stream is never held back."""
    await asyncio.sleep(min(changes * SECONDS_PER_CHANGE, LONGEST_PAUSE_SECONDS) if changes >= BUSY_FROM else 0)
