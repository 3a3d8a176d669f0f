"""The one exception that means "your input or options need a change"."""


class LutealError(Exception):
    """A mistake the user can mend. The message is one line: where, what, and the remedy."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise LutealError(message)
