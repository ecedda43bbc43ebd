"""An ID as a client sends it."""

import operator
from typing import SupportsIndex

from ._native import from_text

PATTERN = "^[0-9]{1,19}$"
_BIGINT_END = 2**63


def read_id(value: object) -> int:
    """An ID from its digits or an int. Anything else is a ValueError, as is a number that no BIGINT holds."""
    if isinstance(value, str):
        id = from_text(value, "decimal")
    elif isinstance(value, SupportsIndex) and not isinstance(value, bool):
        id = operator.index(value)
    elif isinstance(value, float):
        raise ValueError("a float has lost an ID's last digits; send them as a string")
    else:
        raise ValueError("an ID is its digits as a string, or an int")
    if not 0 <= id < _BIGINT_END:
        raise ValueError(f"an ID is from 0 to {_BIGINT_END - 1}")
    return id
