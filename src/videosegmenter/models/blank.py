"""Building a network for its shapes alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class _SkipStartingValues(TorchFunctionMode):
    """On the meta device, drawing or scaling random numbers imports PyTorch's compiler, which takes over a second."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is torch.nn.init.normal_:
            return kwargs["tensor"]
        if func is torch.Tensor.mul and isinstance(args[1], int | float):
            return args[0]
        return (torch.empty if func is torch.randn else func)(*args, **kwargs)


@contextmanager
def shapes_only() -> Iterator[None]:
    """Give the modules that are built in this block weights without memory or values."""
    with torch.device("meta"), _SkipStartingValues():
        yield
