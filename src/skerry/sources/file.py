"""`File`: a file, and how to read it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, BinaryIO

from skerry.errors import InputError, naming
from skerry.io.contents import MAX_TEXT_BYTES, Contents
from skerry.io.detect import holds_bands, read_bytes, read_source
from skerry.model.georeference import as_crs
from skerry.model.grid import Grid
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.options import Option
from skerry.sources.checks import whole_number

_OPTIONS = ("band", "layer", "level", "header", "sep", "encoding", "graph")


@dataclass
class File:
    """A file with the options for reading it. It serves wherever a path does.

    Unlike `read`, it leaves a large raster to be read by windows, and it may hold a graph,
    polygons or a table.

    Args:
        path: A local file, or an open binary one such as `sys.stdin.buffer`.
        graph: Whether a table with no header is a list of edges, or if square an adjacency matrix.
        dask: Read a grid as a Dask array, so that the workers of an active client read its strips.
    The other options are those of `read`.

    >>> import io
    >>> skerry.connect(skerry.File(io.BytesIO(b"my notes\\n1;0;1"), header=1)).total
    1
    """

    path: str | os.PathLike[str] | BinaryIO
    band: int | str | None = None
    _: KW_ONLY
    layer: str | int | None = None
    level: str | int | None = None
    header: int | None = None
    sep: str | None = None
    encoding: str | None = None
    graph: bool | None = None
    crs: object = None
    dask: bool = False
    _piped: bytes | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        reading_for(self, Reading())
        if hasattr(self.path, "read") and self._piped is None:
            self._piped = _read_all(self.path, name_of(self))  # A pipe can be read only once.
        elif not isinstance(self.path, str | os.PathLike) and self._piped is None:
            raise InputError(f"a file is a path or an open binary file, not {self.path!r:.60}")


def is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike | File)


def as_file(source: Any) -> File:
    return source if isinstance(source, File) else File(source)


def with_options(source: Any, **options: Any) -> Any:
    """Return a source with those of a call's reading options that were given."""
    given = {name: value for name, value in options.items() if value is not None}
    if not given:
        return source
    if not is_file(source):
        raise InputError(f"{next(iter(given))} is for reading a file, but the source is not a path")
    return replace(as_file(source), **given)


def name_of(file: File) -> str:
    """Return what messages call a file."""
    if isinstance(file.path, str | os.PathLike):
        return os.fspath(file.path)
    name = getattr(file.path, "name", "<stdin>")
    return "standard input" if name == "<stdin>" else str(name)


def reading_for(file: File, needs: Reading) -> Reading:
    """Check a file's options, and add them to what a job needs."""
    band, layer, level, header, sep, encoding, graph = (getattr(file, name) for name in _OPTIONS)
    if sep is not None and (not isinstance(sep, str) or len(sep) > 1 or sep in ('"', "\n", "\r")):
        raise InputError(f"sep must be one character, or '' for packed rows, not {sep!r}")
    if encoding is not None:
        try:
            "".encode(encoding)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{encoding!r:.40} is no encoding of text, such as 'cp949'") from error
    return needs._replace(
        band=_name_or_number(band, "band"),
        layer=_name_or_number(layer, "layer"),
        level=_name_or_number(level, "level"),
        header=None if header is None else whole_number(header, "header", 0),
        sep=sep,
        encoding=encoding,
        graph=None if graph is None else bool(graph),
    )


def _name_or_number(value: object, option: str) -> str | int | None:
    return value if value is None or isinstance(value, str) else whole_number(value, option, 1)


def _read_all(stream: Any, name: str) -> bytes:
    try:
        data = stream.read()
    except OSError as error:
        raise InputError(f"{name}: cannot read it: {error.strerror}") from error
    if not isinstance(data, bytes):
        raise InputError(f"{name}: it is open as text; open it with 'rb'")
    return data


def contents_of(file: File, needs: Reading) -> Contents:
    """Return a `Grid`, or what else the job takes."""
    reading = reading_for(file, needs)
    if (piped := vars(file)["_piped"]) is not None:
        source = read_bytes(piped, reading, name_of(file))
    else:
        source = read_source(name_of(file), reading)
    if file.crs is not None:
        with naming(name_of(file)):
            source = set_crs(source, file.crs)
    if file.dask and needs.stream and isinstance(source, Grid) and not source.provenance.shading:
        from skerry.labeling.dask_strips import as_dask

        return replace(source, values=as_dask(source.values))
    return source


def is_piped(file: File) -> bool:
    """Return whether a file came as a stream, so that its name is no path."""
    return vars(file)["_piped"] is not None


@contextmanager
def on_disk(file: File) -> Iterator[str]:
    """Yield the path of a file, or of a copy of what a stream gave."""
    if not is_piped(file):
        yield name_of(file)
        return
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        with open(path := os.path.join(folder, "map"), "wb") as copy:
            copy.write(bytes_of(file))
        yield path


def has_coordinates(file: File) -> bool:
    """Return whether a file is of a kind of raster that says where it lies."""
    path = name_of(file)
    with naming(path):
        return os.path.exists(path) and (holds_bands(path) or path.lower().endswith(".asc"))


def set_crs(source: object, crs: object) -> Grid | Polygons:
    """Return a raster or polygons with the same coordinates, in the CRS that the caller names."""
    if isinstance(source, Polygons):
        return source._replace(crs=as_crs(crs))
    if not isinstance(source, Grid) or source.transform is None:
        raise InputError(f"{Option('crs')} is for a map with coordinates, and this has none")
    return replace(source, crs=as_crs(crs))


def bytes_of(file: File) -> bytes:
    piped: bytes | None = vars(file)["_piped"]
    if piped is not None:
        return piped
    try:
        with open(name_of(file), "rb") as stream:
            if os.fstat(stream.fileno()).st_size > MAX_TEXT_BYTES:
                raise InputError(f"it is over {MAX_TEXT_BYTES:,} bytes")
            return stream.read()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error


def text_of(file: File) -> str:
    from skerry.io.text.decoding import decode

    return decode(bytes_of(file), file.encoding)
