"""Making object code runnable, and finding its entry points.

LLVM can load any object file, but importing it takes longer than most commands do. So the few
relocations that kernels have on x86-64 Linux are applied here, and LLVM loads all the rest.
"""

import ctypes
import mmap
import struct
from typing import Any, NamedTuple

from skerry.runtime.targets import PLATFORM

SYMBOL_PREFIX = "skerry_"

# These are from the ELF specification and its x86-64 supplement.
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_RELOCATION = struct.Struct("<QIIq")
_SYMBOL_TABLE = 2
_RELOCATION_TABLE = 4
_WRITABLE = 1
_IN_MEMORY = 2
_PC_RELATIVE = 2
_CALL = 4
_JUMP_TO_NEXT_WORD = b"\xff\x25\0\0\0\0"

_kept_alive: list[Any] = []


class _Section(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    item_size: int


def load(code: bytes, names: list[str]) -> dict[str, int]:
    """Return the address of each named entry point. The code stays loaded for good."""
    symbols = [SYMBOL_PREFIX + name for name in names]
    addresses = load_directly(code, symbols) or load_with_llvm(code, symbols)
    return dict(zip(names, addresses, strict=True))


def load_with_llvm(code: bytes, symbols: list[str]) -> list[int]:
    from llvmlite import binding

    binding.check_jit_execution()  # Where running code from memory is denied, LLVM would crash.
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _kept_alive.append(engine)
    return [engine.get_function_address(symbol) for symbol in symbols]


def load_directly(code: bytes, symbols: list[str]) -> list[int] | None:
    """Return `None` for a platform or an object file that needs more than this can do."""
    linked = _link(code) if PLATFORM == "linux-x86_64-64" else None
    if linked is None:
        return None
    image, offsets = linked
    memory = mmap.mmap(-1, len(image), flags=mmap.MAP_PRIVATE)
    memory.write(image)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    protection = mmap.PROT_READ | mmap.PROT_EXEC
    if ctypes.CDLL(None).mprotect(ctypes.c_void_p(start), ctypes.c_size_t(len(image)), protection):
        raise OSError("this system does not let a program run code from its memory")
    _kept_alive.append(memory)
    return [start + offsets[symbol] for symbol in symbols]


def _link(code: bytes) -> tuple[bytearray, dict[str, int]] | None:
    """Return an ELF object's sections as one image that runs at any address, and its symbols."""
    table, count = struct.unpack_from("<Q12xH", code, 0x28)
    headers = _SECTION.iter_unpack(code[table : table + count * _SECTION.size])
    sections = list(map(_Section._make, headers))
    contents = [code[section.offset : section.offset + section.size] for section in sections]

    image = bytearray()
    starts = {}
    for index, section in enumerate(sections):
        if section.flags & _WRITABLE:
            return None
        if section.flags & _IN_MEMORY:
            image += bytes(-len(image) % max(section.alignment, 1))
            starts[index] = len(image)
            image += contents[index]

    symbol_table = next(i for i, section in enumerate(sections) if section.kind == _SYMBOL_TABLE)
    strings = contents[sections[symbol_table].link]
    offsets = []
    by_name = {}
    for name_at, _, _, index, value, _ in _SYMBOL.iter_unpack(contents[symbol_table]):
        name = strings[name_at : strings.index(0, name_at)].decode()
        offsets.append(starts.get(index, 0) + value if index else len(image))
        by_name[name] = offsets[-1]
        if name and not index:  # A function of the C library, such as memset.
            if (function := getattr(ctypes.CDLL(None), name, None)) is None:
                return None
            image += _JUMP_TO_NEXT_WORD + bytes(ctypes.cast(function, ctypes.c_void_p))

    for section, content in zip(sections, contents, strict=True):
        if section.kind == _RELOCATION_TABLE and section.info in starts:
            for offset, kind, symbol, addend in _RELOCATION.iter_unpack(content):
                if kind not in (_PC_RELATIVE, _CALL):
                    return None
                place = starts[section.info] + offset
                struct.pack_into("<i", image, place, offsets[symbol] + addend - place)
    return image, by_name
