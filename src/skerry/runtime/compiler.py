"""From a module's entry points to object code. This is the one module that imports Numba.

It runs in a process of its own: see `store.run_compiler`. Each entry point becomes the C function
`int32_t skerry_NAME(const int64_t *arguments, int64_t *results)`, which returns 0 on success.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from itertools import count
from typing import TYPE_CHECKING, Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable

from skerry.runtime import kernels, primitives, store
from skerry.runtime.loader import SYMBOL_PREFIX
from skerry.runtime.signatures import ArrayType, TupleType, Type
from skerry.runtime.targets import PLATFORM, TARGETS, Target

if TYPE_CHECKING:
    from llvmlite.binding import ModuleRef
    from llvmlite.ir import IRBuilder, Value
    from numba.core.base import BaseContext
    from numba.core.typing.templates import Signature

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_BYTE = ir.IntType(8)
_STATUS = ir.IntType(32)
_WORD = ir.IntType(64)


def main(module: str, targets: list[str], checked: bool) -> None:
    """Print a module's sealed code for each target, as JSON."""
    # Python's own cache can miss an edit made within the same second, so read the sources.
    sys.pycache_prefix = os.devnull
    sys.dont_write_bytecode = True
    import_module(module)
    sys.pycache_prefix = None
    _define_primitives()
    for helper in kernels.helpers:
        register_jitable(forceinline=True, **_OPTIONS)(helper)
    program = binding.parse_assembly("")
    for entry in kernels.entries[module].values():
        program.link_in(_translate(entry))
    fingerprint = kernels.fingerprint(module)
    variants = {}
    for target in TARGETS:
        if target.name in targets:
            variant = f"{target.name}-checked" if checked else target.name
            code = _object_code(program.clone(), target, is_for_tests=checked)
            variants[variant] = store.seal(code, fingerprint, variant).hex()
    print(json.dumps(variants))


def _numba_type(declared: Type) -> Any:
    if isinstance(declared, ArrayType):
        element = numba.from_dtype(np.dtype(declared.dtype))
        return types.Array(element, len(declared.axes), "C", readonly=not declared.writable)
    if isinstance(declared, TupleType):
        items = list(map(_numba_type, declared.fields.values()))
        return types.BaseTuple.from_types(items, declared.container) if items else types.none
    return _SCALARS[declared]


def _translate(entry: kernels.Entry) -> "ModuleRef":
    """Return the LLVM module in which only the entry point's C function is visible."""
    signature = entry.signature
    result_type = _numba_type(signature.result)
    argument_types = list(map(_numba_type, signature.arguments.fields.values()))
    compile_now = numba.njit(
        result_type(*argument_types), no_cpython_wrapper=True, forceinline=True, **_OPTIONS
    )
    (compiled,) = compile_now(entry.function).overloads.values()
    context = compiled.target_context

    wrapper = context.create_module(signature.name)
    shape = ir.FunctionType(_STATUS, [_WORD.as_pointer()] * 2)
    function = ir.Function(wrapper, shape, SYMBOL_PREFIX + signature.name)
    builder = ir.IRBuilder(function.append_basic_block())
    inputs, outputs = (_words_of(builder, block) for block in function.args)
    arguments = [_read(context, builder, each, inputs) for each in argument_types]
    callee = context.declare_function(wrapper, compiled.fndesc)
    status, result = context.call_conv.call_function(
        builder, callee, result_type, argument_types, arguments
    )
    _write(builder, result_type, result, outputs)
    builder.ret(builder.zext(status.is_error, _STATUS))

    module = binding.parse_assembly(compiled.library.get_llvm_str())
    module.link_in(binding.parse_assembly(str(wrapper)))
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != function.name:
            symbol.linkage = "internal"
    return module


def _words_of(builder: "IRBuilder", block: "Value") -> Iterator[Any]:
    return (builder.gep(block, [_WORD(index)]) for index in count())


def _read(context: "BaseContext", builder: "IRBuilder", kind: Any, words: Iterator[Any]) -> "Value":
    """Emit the code that takes a value from the next words of the block."""
    if isinstance(kind, types.BaseTuple):
        items = [_read(context, builder, item, words) for item in kind]
        return context.make_tuple(builder, kind, items)
    if not isinstance(kind, types.Array):
        stored = builder.bitcast(next(words), context.get_data_type(kind).as_pointer())
        return context.unpack_value(builder, kind, stored)
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(builder.load(next(words)), array.data.type)
    shape = [builder.load(next(words)) for _ in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()  # noqa: SLF001  (Numba's extension API names it so.)


def _write(builder: "IRBuilder", kind: Any, value: "Value", words: Iterator[Any]) -> None:
    if isinstance(kind, types.BaseTuple):
        for index, item in enumerate(kind):
            _write(builder, item, builder.extract_value(value, index), words)
    elif kind != types.none:
        word = builder.zext(value, _WORD) if kind == types.boolean else value
        builder.store(builder.bitcast(word, _WORD), next(words))


def _object_code(program: "ModuleRef", target: Target, is_for_tests: bool) -> bytes:
    # The direct loader wants position-independent code, and LLVM's loader wants its own defaults.
    is_direct = PLATFORM == "linux-x86_64-64"
    layout = {"reloc": "pic", "codemodel": "small"} if is_direct else {"jit": True}
    program.triple = binding.get_process_triple()
    machine = binding.Target.from_triple(program.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=3, **layout
    )
    program.data_layout = str(machine.target_data)
    # As in Numba itself, a first round simplifies the loops so that the second can vectorize them.
    for vectorize in (False,) if is_for_tests else (False, True):
        tuning = binding.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = tuning.loop_unrolling = tuning.loop_interleaving = vectorize
        tuning.slp_vectorization = False
        passes = binding.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(program, passes)
    return bytes(machine.emit_object(program))


def _define_primitives() -> None:
    """Give Numba the machine instruction behind each function of `primitives`."""

    def on_words(
        function: Callable[..., Any], typer: Callable[..., Any], emit: Callable[..., Any]
    ) -> None:
        def lower(
            context: "BaseContext",
            builder: "IRBuilder",
            signature: "Signature",
            args: "Sequence[Value]",
        ) -> "Value":
            pairs = zip(args, signature.args, strict=True)
            return emit(builder, *(context.cast(builder, *pair, types.int64) for pair in pairs))

        type_callable(function)(lambda _: typer)
        lower_builtin(function, types.VarArg(types.Integer))(lower)

    word = types.int64
    false = ir.IntType(1)(0)  # A word of 0 has a defined result too.
    on_words(primitives.bit, lambda index: word, lambda b, index: b.shl(_WORD(1), index))
    on_words(primitives.count_bits, lambda bits: word, lambda b, bits: b.ctpop(bits))
    on_words(primitives.lowest_bit, lambda bits: word, lambda b, bits: b.cttz(bits, false))
    on_words(primitives.shift_down, lambda bits, places: word, lambda b, bits, n: b.lshr(bits, n))

    def element(
        context: "BaseContext",
        builder: "IRBuilder",
        signature: "Signature",
        args: "Sequence[Value]",
        kind: Any,
    ) -> "Value":
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())

    def lower_nonzero_bits(
        context: "BaseContext",
        builder: "IRBuilder",
        signature: "Signature",
        args: "Sequence[Value]",
    ) -> "Value":
        vector = ir.VectorType(_BYTE, 64)
        octets = builder.load(element(context, builder, signature, args, vector), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", octets, vector(None)), _WORD)

    type_callable(primitives.nonzero_bits)(lambda _: lambda octets, start: word)
    lower_builtin(primitives.nonzero_bits, types.Array, types.Integer)(lower_nonzero_bits)

    def lower_prefetch(
        context: "BaseContext",
        builder: "IRBuilder",
        signature: "Signature",
        args: "Sequence[Value]",
    ) -> "Value":
        address = element(context, builder, signature, args, _BYTE)
        flag = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # Read, keep, data.
        return context.get_dummy_value()

    type_callable(primitives.prefetch)(lambda _: lambda array, index: types.none)
    lower_builtin(primitives.prefetch, types.Array, types.Integer)(lower_prefetch)
