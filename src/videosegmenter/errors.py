"""The error for mistakes that the user can put right."""

import difflib
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel

Schema = TypeVar("Schema", bound="BaseModel")


class UserError(ValueError):
    """Bad input. The message names the file or key, the cause and the remedy; `vseg` prints it and exits 2."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or all of them if none is near."""
    known = sorted(known)
    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(known)}."


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Stop if the optional dependencies of a feature are not installed."""
    if not all(map(find_spec, modules)):
        raise UserError(f"{purpose} needs the {extra} extra. Install it with: pip install 'videosegmenter[{extra}]'")


def validated(schema: type[Schema], values: Any, prefix: str = "") -> Schema:
    """Check plain values against a pydantic schema, and report the first fault by its dotted key."""
    from pydantic import ValidationError

    try:
        return schema.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        if isinstance(cause := fault.get("ctx", {}).get("error"), UserError):
            raise cause from None
        owner: Any = schema
        path = []
        for part in map(str, fault["loc"]):  # below a section, the location names members of unions and tuples
            if not hasattr(owner, "model_fields"):
                break
            path.append(part)
            if part not in owner.model_fields:
                hint = suggest(part, owner.model_fields)
                raise UserError(f"Unknown key '{prefix}{'.'.join(path)}'. {hint}") from None
            owner = owner.model_fields[part].annotation
        got = "" if fault["type"] == "missing" else f", not {fault['input']!r}"
        raise UserError(f"{prefix}{'.'.join(path)}: {fault['msg']}{got}.") from None
