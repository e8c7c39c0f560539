"""Take the tensors of other libraries, which are known by their methods so that none need be imported."""

from typing import Any

import numpy as np


def on_host(value: Any) -> Any:
    """A tensor as an array in the CPU's memory, and any other value as it is."""
    if type(value) is np.ndarray:
        return value
    if hasattr(value, "detach"):
        is_ready = getattr(value, "is_cpu", False) and not value.requires_grad
        tensor = value if is_ready else value.detach().cpu()
        if tensor.element_size() < 4 and tensor.is_floating_point():
            tensor = tensor.float()  # NumPy has no bfloat16.
        return tensor.numpy()
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        return [on_host(item) for item in value]
    if hasattr(value, "__cuda_array_interface__"):  # CuPy
        return value.get()
    return value
