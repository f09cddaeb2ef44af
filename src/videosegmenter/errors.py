"""The error for mistakes that the user can put right."""

import difflib
from collections.abc import Iterable


class UserError(ValueError):
    """Bad input. The message names the file or key, the cause and the remedy; `vseg` prints it and exits 2."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or all of them if none is near."""
    known = sorted(known)
    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(known)}."
