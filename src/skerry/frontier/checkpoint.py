"""A count's folder: its record, its lock, and which of the files there are ours.

This is a stored format. A change to it, or to any builder's keys, needs a new `VERSION` and a way
to resume from the older ones. docs/architecture.md describes it.
"""

import errno
import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, TooLargeError, warn
from skerry.frontier.forecast import Growth
from skerry.runtime.blocks import DamagedError

VERSION = 1
RECORD = "skerry-checkpoint.json"
_LOCK = "skerry-checkpoint.lock"
_MOST_REPAIRS = 5
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Method(NamedTuple):
    """What gives the stored keys their meaning: a builder, its order of the nodes, any mirror."""

    builder: str
    order: list[int]
    images: list[int]


class Shard(NamedTuple):
    """A file of a layer's states. A row is a key and its ways, in `columns` words."""

    name: str
    rows: int
    columns: int
    blocks: int


class Layer(NamedTuple):
    number: int
    shards: list[Shard]
    growth: Growth


class Folder(NamedTuple):
    """Where any process may write the count's files. `mark` is in the name of each."""

    path: str
    mark: str

    def new_file(self, kind: str) -> tuple[str, str]:
        """Return a name and its path. It is never used again, so a late task can spoil nothing."""
        name = f"skerry-{self.mark}-{os.urandom(8).hex()}.{kind}"
        return name, self.path_of(name)

    def path_of(self, name: str) -> str:
        return os.path.join(self.path, name)

    def check_is_shared(self) -> None:
        if not os.path.exists(self.path_of(RECORD)):
            raise InputError(
                f"{self.path}: the checkpoint is not there for every worker; a cluster needs a "
                "folder that all its machines share, at the same path"
            )


@dataclass
class _Record:
    question: str
    mark: str
    method: Method | None = None
    layers: list[Layer] = field(default_factory=list)  # The last two that are whole.
    counts: list[tuple[str, str]] | None = None  # In hexadecimal, which has no limit of digits.


def _digest(value: object) -> str:
    text = json.dumps(value, sort_keys=True, default=lambda each: np.asarray(each).tolist())
    return hashlib.sha256(text.encode()).hexdigest()


def _parse_record(content: dict[str, Any]) -> _Record:
    record = _Record(**content)
    record.method = content["method"] and Method(*content["method"])
    record.layers = [
        Layer(number, [Shard(*shard) for shard in shards], Growth(**growth))
        for number, shards, growth in content["layers"]
    ]
    return record


class Checkpoint:
    """A folder that is locked for one question."""

    def __init__(self, path: str, question: str) -> None:
        self._path = path
        self._record = self._read() or _Record(question, os.urandom(4).hex())
        has_work = self._record.layers or self._record.counts is not None
        if self._record.question != question and has_work:
            raise InputError(
                f"{path}: the checkpoint there is of another map, rule or question; "
                "give this count a folder of its own"
            )
        self._record.question = question
        self.folder = Folder(os.path.abspath(path), self._record.mark)
        self._tidy("rows|steps")

    @property
    def method(self) -> Method | None:
        """The method of the layers that are kept, if there are any."""
        return self._record.method if self._record.layers else None

    @property
    def last_layer(self) -> Layer | None:
        return self._record.layers[-1] if self._record.layers else None

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._path).free

    def begin(self, method: Method) -> None:
        """Keep the layers if they are of this method, and otherwise start again."""
        if method != self.method:
            self.forget()
            self._record.method = method
        self._tidy("steps")

    def forget(self) -> None:
        self._record.layers = []
        self._write()

    def keep(self, layer: Layer) -> None:
        self._record.layers = [*self._record.layers[-1:], layer]
        self._write()

    def answer(self, count: Callable[["Checkpoint"], dict[int, int]]) -> dict[int, int]:
        """Return the stored counts, or finish the count and store them."""
        if self._record.counts is None:
            try:
                counts = self._despite_damage(count)
                self._record.counts = [(hex(score), hex(ways)) for score, ways in counts.items()]
                self.forget()
            finally:
                # A failed write may have left the record on disk behind the one in memory.
                self._record = self._read() or self._record
                self._tidy("rows|steps")
        return {int(score, 16): int(ways, 16) for score, ways in self._record.counts or ()}

    def _despite_damage(self, count: Callable[["Checkpoint"], dict[int, int]]) -> dict[int, int]:
        for _ in range(_MOST_REPAIRS):
            try:
                return count(self)
            except DamagedError as error:
                (name,) = error.args
                layers = self._record.layers
                if layers and name in (shard.name for shard in layers[-1].shards):
                    layers.pop()
                    self._write()
                again = f"layer {layers[-1].number}" if layers else "the start"
                warn(f"{self._path}: {name} is damaged or missing; counting again from {again}")
        raise InputError(f"{self._path}: files keep being damaged there; use another disk")

    def _read(self) -> _Record | None:
        path = os.path.join(self._path, RECORD)
        try:
            with open(path, "rb") as file:
                stored = json.load(file)
            if stored["version"] != VERSION:
                raise InputError(
                    f"{path}: its format is version {stored['version']!r}, and this release reads "
                    f"version {VERSION}; upgrade Skerry"
                )
            if _digest(stored["record"]) == stored["sha256"]:
                return _parse_record(stored["record"])
        except FileNotFoundError:
            return None
        except InputError:
            raise
        except (ValueError, KeyError, TypeError):
            pass
        raise InputError(f"{path}: it is damaged; remove the folder, or give another")

    def _write(self) -> None:
        """Not by `atomic.replacing`, which a command holds back until all its work is done."""
        content = asdict(self._record)
        path = self.folder.path_of(RECORD)
        with open(f"{path}.new", "w") as file:
            json.dump({"version": VERSION, "sha256": _digest(content), "record": content}, file)
            file.flush()
            os.fsync(file.fileno())
        _sync_folder(self._path)  # The new shards must have their names before the record does.
        os.replace(f"{path}.new", path)
        _sync_folder(self._path)  # And the record must last before the old shards go.
        self._tidy("rows")

    def _tidy(self, kinds: str) -> None:
        """Delete the files of these kinds that have our mark and are in no whole layer."""
        needed = {shard.name for layer in self._record.layers for shard in layer.shards}
        ours = re.compile(rf"skerry-{re.escape(self.folder.mark)}-[0-9a-f]{{16}}\.({kinds})")
        for name in set(filter(ours.fullmatch, os.listdir(self._path))) - needed:
            os.remove(self.folder.path_of(name))


def _sync_folder(path: str) -> None:
    """Make a folder's new names outlast a power cut. Windows and some network disks cannot."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def count_in_folder(
    path: str, question: object, count: Callable[[Checkpoint], dict[int, int]]
) -> dict[int, int]:
    """Run a count with its checkpoint. `question` is numbers, arrays and text, in any nesting."""
    import filelock

    try:
        os.makedirs(path, exist_ok=True)
        with filelock.FileLock(os.path.join(path, _LOCK), blocking=False):
            return Checkpoint(path, _digest(question)).answer(count)
    except filelock.Timeout:
        raise InputError(f"{path}: another count is using this checkpoint") from None
    except FileExistsError:
        raise InputError(f"{path}: it is a file, and a checkpoint is a folder") from None
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise TooLargeError(
                f"{path}: the disk is full; make room, or move the folder, and the same count "
                "will go on from its last whole layer"
            ) from error
        raise InputError(f"{path}: cannot use it: {error.strerror or error}") from error
