"""The exceptions. Each has the library's message."""


class Error(Exception):
    """Any failure of rimeid's. A failed call issues nothing.

    `name` is a label for a metric or a log, such as "clock_behind". `retry_after` is the seconds until another try
    can succeed, where time alone will mend it.
    """

    def __init__(self, message: str, name: str = "", retry_after: float | None = None) -> None:
        super().__init__(message)
        self.name = name
        self.retry_after = retry_after


class SettingError(Error, ValueError):
    """A setting, a layout or a key is wrong."""


class InvalidValueError(Error, ValueError):
    """A number, a text or a time is not an ID's."""


class WouldWaitError(Error):
    """The tick is used up, or a forked child is still taking its lease."""


class ClockError(Error):
    """The clock has gone back, or is far from the store's, or is outside the layout's years."""


class LeaseError(Error):
    """The lease has run out. IDs resume once it is renewed."""


class NodeUnavailableError(Error):
    """Another process has the lease on the node id, or none is free."""


class StoreError(Error):
    """The store failed, or cannot be trusted."""


class WrongStoreError(StoreError):
    """The store has another fingerprint than the one expected, or has moved."""


class ClosedError(Error):
    """The generator is closed."""
