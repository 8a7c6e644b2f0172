"""An entry point's declared types, and the checking and packing of its arguments.

Machine code takes its arguments as one block of 8-byte words, in order. A scalar is one word, an
array is its address and then its shape, and a tuple is its items. Results come back the same way.
"""

import ctypes
import struct
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, get_args, get_origin

import numpy as np

from skerry.runtime.arrays import Elements
from skerry.runtime.lazy import cached_property

_SCALAR_FORMATS = {int: "q", float: "d", bool: "?7x"}
_view_of: Any = (ctypes.c_char * 0).from_buffer


class ArrayType(NamedTuple):
    dtype: str
    axes: tuple[str | int | None, ...]  # For each axis: a name, a fixed length, or `None`.
    writable: bool


class TupleType(NamedTuple):
    container: Any  # `tuple`, or a named tuple's class.
    fields: dict[str, "Type"]


Type = type | ArrayType | TupleType
Packer = Callable[[Any, list[Any]], None]


@cache
def type_of(annotation: object, writable: bool = False) -> Type:
    """Return what an annotation declares."""
    if annotation in _SCALAR_FORMATS:
        scalar: type = annotation
        return scalar
    if annotation is None or get_origin(annotation) is tuple:
        items = enumerate(get_args(annotation))
        return TupleType(tuple, {str(index): type_of(item, writable) for index, item in items})
    elements, *axes = getattr(annotation, "__metadata__", [None])
    if isinstance(elements, Elements):
        return ArrayType(elements.dtype, (*axes, None, None)[: elements.ndim], writable)
    if hasattr(annotation, "_fields"):
        fields = annotation.__annotations__.items()
        return TupleType(annotation, {name: type_of(field, writable) for name, field in fields})
    raise TypeError(f"an entry point cannot take {annotation}; see skerry.runtime.arrays")


def _formats(declared: Type) -> list[str]:
    """Return the `struct` format of each word."""
    if isinstance(declared, ArrayType):
        return ["Q", *"q" * len(declared.axes)]
    if isinstance(declared, TupleType):
        return [word for field in declared.fields.values() for word in _formats(field)]
    return [_SCALAR_FORMATS[declared]]


def _array_packer(declared: ArrayType, name: str) -> Packer:
    dtype = np.dtype(declared.dtype)
    ndim = len(declared.axes)

    def pack(array: object, words: list[Any]) -> None:
        if not isinstance(array, np.ndarray) or array.dtype != dtype or array.ndim != ndim:
            given = type(array).__name__
            if isinstance(array, np.ndarray):
                given = f"a {array.ndim}-D array of {array.dtype}"
            raise TypeError(f"{name} must be a {ndim}-D array of {dtype}, not {given}")
        try:
            # The quickest way to an address. It takes only contiguous, writable arrays.
            words.append(ctypes.addressof(_view_of(array)))
        except (TypeError, ValueError):
            if not array.flags.c_contiguous:
                raise TypeError(f"{name} must be C-contiguous") from None
            if declared.writable:
                raise TypeError(f"{name} must be writable") from None
            words.append(array.ctypes.data)
        words += array.shape

    return pack


def _tuple_packer(declared: TupleType, name: str) -> Packer:
    packers = [_packer(field, f"{name}.{key}") for key, field in declared.fields.items()]
    # Words are found from the end of the list, where this tuple has just been packed.
    place = -len(_formats(declared))
    first_of: dict[str, int] = {}
    equal = []
    fixed = []
    for key, field in declared.fields.items():
        for word, axis in enumerate(field.axes if isinstance(field, ArrayType) else (), place + 1):
            if isinstance(axis, int):
                fixed.append((word, axis, key))
            elif axis and first_of.setdefault(axis, word) != word:
                equal.append((word, first_of[axis], key))
        place += len(_formats(field))

    def pack(items: Any, words: list[Any]) -> None:
        if len(items) != len(packers):
            raise TypeError(f"{name} takes {len(packers)} items, not {len(items)}")
        for pack_item, item in zip(packers, items):  # noqa: B905  (Checked above, with a name.)
            pack_item(item, words)
        for word, other, key in equal:
            if words[word] != words[other]:
                raise TypeError(f"{name}.{key} has an axis of {words[word]}, not {words[other]}")
        for word, length, key in fixed:
            if words[word] != length:
                raise TypeError(f"{name}.{key} has an axis of {words[word]}, not {length}")

    return pack


def _packer(declared: Type, name: str) -> Packer:
    if isinstance(declared, ArrayType):
        return _array_packer(declared, name)
    if isinstance(declared, TupleType):
        return _tuple_packer(declared, name)
    return lambda scalar, words: words.append(scalar)


def _rebuilt(declared: Type, words: Iterator[Any]) -> object:
    if not isinstance(declared, TupleType):
        return next(words)
    items = (_rebuilt(field, words) for field in declared.fields.values())
    return tuple.__new__(declared.container, items) if declared.fields else None


class Signature:
    """A function's annotations. Only the arguments named in `writes` may be changed."""

    def __init__(self, function: Any, writes: Collection[str]) -> None:
        annotations = dict(function.__annotations__)
        self.name = function.__name__
        self.result = type_of(annotations.pop("return"))
        if unknown := set(writes) - set(annotations):
            raise TypeError(f"{self.name} has no argument {unknown.pop()}")
        self.arguments = TupleType(
            tuple, {name: type_of(each, name in writes) for name, each in annotations.items()}
        )

    @cached_property
    def _pack(self) -> Packer:
        return _tuple_packer(self.arguments, self.name)

    @cached_property
    def _argument_words(self) -> struct.Struct:
        return struct.Struct("=" + "".join(_formats(self.arguments)))

    @cached_property
    def _result_words(self) -> struct.Struct:
        return struct.Struct("=" + "".join(_formats(self.result)))

    @cached_property
    def result_block(self) -> Any:
        return ctypes.c_int64 * len(_formats(self.result))

    def pack(self, arguments: Sequence[Any]) -> bytes:
        """Return the block of words. A value that differs from its declaration is a `TypeError`."""
        words: list[Any] = []
        self._pack(arguments, words)
        try:
            return self._argument_words.pack(*words)
        except struct.error as error:
            raise TypeError(f"{self.name} was given a wrong scalar: {error}") from None

    def unpack(self, block: Any) -> object:
        return _rebuilt(self.result, iter(self._result_words.unpack(block)))
