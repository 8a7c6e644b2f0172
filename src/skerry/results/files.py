"""The one way in which a result is saved, in the format that its file's extension names."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from skerry.errors import naming
from skerry.io.targets import check_target
from skerry.runtime.atomic import replacing


@contextmanager
def saving(
    path: str | os.PathLike[str], formats: Collection[str], overwrite: bool
) -> Iterator[tuple[str, str]]:
    """Check a target, and yield a draft to write to and its extension in lower case.

    The draft takes the target's place if the block succeeds. Errors name the target.
    """
    path = os.fspath(path)
    suffix = check_target(path, formats, overwrite)
    with replacing(path) as draft, naming(path):
        yield draft, suffix
