"""The files that a user drops on the page, and the examples that stand in for them."""

import io
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import skerry
from skerry.formatting import printable

MOST_BYTES = 200_000_000
LIMIT = f"{MOST_BYTES // 10**6} MB"
TOO_LARGE = f"The page takes files of up to {LIMIT}. The command line takes larger ones."

READING_OPTIONS = ("layer", "level", "band", "header", "sep", "graph")

_EXAMPLES = Path(__file__).parent / "examples"
_LONGEST_NAME = 120


class _Named(io.BytesIO):
    name: str


class Upload(NamedTuple):
    """`name` is the user's, and is only ever shown. `path` is our own choice."""

    name: str
    path: str
    reading: tuple[tuple[str, Any], ...] = ()  # The options of `File` that the user picked.

    @property
    def stem(self) -> str:
        return os.path.splitext(self.name)[0]

    @property
    def is_example(self) -> bool:
        return Path(self.path).parent == _EXAMPLES

    @property
    def flags(self) -> dict[str, Any]:
        """The reading options, for a command."""
        return dict(
            (f"no_{name}", True) if value is False else (name, value)
            for name, value in self.reading
        )

    def read(self) -> bytes:
        return Path(self.path).read_bytes()

    def file(self, **reading: Any) -> "skerry.File":
        """Return it as if it came through a pipe, so that no reader looks at files beside it."""
        from skerry.front_ends.surveys import check_self_contained

        stream = _Named(self.read())
        stream.name = self.name
        file = skerry.File(stream, **dict(self.reading) | reading)
        check_self_contained(file)
        return file


def example(name: str) -> Upload:
    return Upload(name, str(_EXAMPLES / name))


def new_upload(name: str) -> Upload:
    """Return an empty file in the server's own temporary folder."""
    descriptor, path = tempfile.mkstemp()
    os.close(descriptor)
    return Upload(printable(name)[-_LONGEST_NAME:] or "file", path)
