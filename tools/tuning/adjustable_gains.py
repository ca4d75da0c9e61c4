"""A build of the walking controller whose gains can be changed without compiling it again.

Where a kernel reads `gains.NAME`, numba compiles that module's value in as a constant. That is the fastest,
but each new set of gains would cost a whole compilation. In the tuner's process, the kernels are instead
shown an object whose attributes compile to loads from an array. The extension has no part in this.
"""

import sys
from itertools import count
from typing import Any

import numba
from numba import extending, types
from numba.core.typing.templates import AttributeTemplate

from ridgelift.core.physics.locomotion import control, gains, walkers

from .gain_table import GainTable, to_vector


class AdjustableGains:
    """The stand-in for the module `gains`. Make one in a process, before anything has walked, and keep it."""

    def __init__(self, table: GainTable) -> None:
        if gains.scheduled.signatures:  # type: ignore[attr-defined]
            raise RuntimeError("the walking controller has already been compiled")
        self._values = to_vector(table)
        addresses = count(self._values.ctypes.data, self._values.itemsize)
        _teach_numba({name: [next(addresses) for _ in values] for name, values in table.items()})
        for name, module in list(sys.modules.items()):
            if name.startswith(f"{gains.__package__}.") and vars(module).get("gains") is gains:
                vars(module)["gains"] = self
        # This build must neither come from the disk cache nor go into it.
        kernel: Any = control.control
        vars(walkers)["control"] = numba.jit(cache=False, **kernel.targetoptions)(kernel.py_func)

    def assign(self, table: GainTable) -> None:
        """Make the controller use these gains from now on."""
        self._values[:] = to_vector(table)


def _teach_numba(addresses: dict[str, list[int]]) -> None:
    """Make each named attribute of an `AdjustableGains` compile to a load from its addresses."""
    stand_in = types.Opaque("AdjustableGains")
    extending.typeof_impl.register(AdjustableGains)(lambda _value, _context: stand_in)

    def type_of(name: str) -> Any:
        length = len(addresses[name])
        return types.float64 if length == 1 else types.UniTuple(types.float64, length)

    class Attributes(AttributeTemplate):  # type: ignore[misc]
        key = stand_in

        def generic_resolve(self, _type: Any, name: str) -> Any:
            return type_of(name)

    def load(context: Any, builder: Any, _type: Any, _value: Any, name: str) -> Any:
        pointer_type = context.get_value_type(types.float64).as_pointer()
        pointers = [
            context.get_constant(types.uintp, address).inttoptr(pointer_type) for address in addresses[name]
        ]
        values = [builder.load(pointer) for pointer in pointers]
        return values[0] if len(values) == 1 else context.make_tuple(builder, type_of(name), values)

    extending.infer_getattr(Attributes)
    extending.lower_getattr_generic(stand_in)(load)
