"""Lets one thread import torch while another is in SciPy or scikit-learn.

Both ask whether an array is a `sys.modules["torch"].Tensor`, which fails during the seconds in which torch is listed
there but has no `Tensor` yet. So the module starts with an empty class of that name, which torch then replaces.
No tensor exists until it does, so the answer is right, and no thread waits.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


class _Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["Tensor"] = type("Tensor", (), {})
        return module


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "torch" else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec


def guard_torch_import() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
