"""The library's events as records of the logger `rimeid`. A thread of the extension's calls `log`."""

import atexit
import logging
import os

from ._native import _pause_logging, _resume_logging

_logger = logging.getLogger("rimeid")


def log(level: int, message: str, fields: dict[str, str]) -> None:
    details = " ".join(f"{name}={value}" for name, value in fields.items())
    _logger.log(level, "%s (%s)", message, details, extra={f"rimeid_{name}": value for name, value in fields.items()})


# That thread must not be inside Python while the interpreter ends or forks.
atexit.register(_pause_logging)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause_logging, after_in_parent=_resume_logging)
