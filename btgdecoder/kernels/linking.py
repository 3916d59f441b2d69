"""A Numba dispatcher that turns a tree of small functions into machine code once, not per level.

Numba optimises and assembles every function together with all that it calls, and again for every
mix of integer types and constants that it is called with. For the search, that takes minutes. Here
a function called from another is only translated to LLVM's language, once; the function that
Python calls is optimised and assembled with everything below it.
"""

from __future__ import annotations

from typing import Any

from numba.core import compiler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher
from numba.core.typing import make_concrete_template


class LinkingDispatcher(CPUDispatcher):
    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True, **options})
        self._as_callee: dict[tuple[types.Type, ...], compiler.CompileResult] = {}

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba calls this to type a call from compiled code."""
        python_signature, args = self._compiler.fold_argument_types(args, kws)
        args = tuple(map(_widened, args))
        if args not in self._as_callee:
            self._as_callee[args] = self._translate(args)
        signatures = [self._as_callee[args].signature]
        template = make_concrete_template(self.__name__, self.__name__, signatures)
        return template, python_signature, args, {}

    def get_overload(self, sig: Any) -> Any:
        """And this for the key of the code to call."""
        return self._as_callee[tuple(sig)].fndesc

    def _translate(self, args: tuple[types.Type, ...]) -> compiler.CompileResult:
        flags = compiler.Flags()
        self.targetdescr.options.parse_as_flags(flags, self.targetoptions)
        flags.no_compile = flags.no_cpython_wrapper = True
        library = _Unassembled(self.targetctx.codegen(), self.__name__)
        result = compiler.compile_extra(
            self.typingctx, self.targetctx, self.py_func, args, None, flags, {}, library
        )
        self.targetctx.insert_user_function(result.fndesc, result.fndesc, [library])
        return result


class _Unassembled(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _widened(kind: types.Type) -> types.Type:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind
