"""The errors that users are meant to read: one line, with the place and the remedy."""

from __future__ import annotations

import os


class BtgError(Exception):
    """The work failed. Commands print the message and exit with `status`."""

    status = 1


class InputError(BtgError):
    """A file, setting or argument cannot be used."""

    status = 2

    def __init__(
        self, problem: str, path: str | os.PathLike[str] | None = None, line: int | None = None
    ) -> None:
        self.problem, self.path, self.line = problem, path, line
        place = ":".join(str(part) for part in (path, line) if part is not None)
        super().__init__(f"{place}: {problem}" if place else problem)

    def at(self, path: str | os.PathLike[str], line: int) -> InputError:
        """Blame this line, unless a file is blamed already."""
        return self if self.path else InputError(self.problem, path, line)


class Changed(InputError):
    """A model's file is no longer the one that was loaded."""
