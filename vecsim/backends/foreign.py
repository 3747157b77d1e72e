"""Arrays that callers bring: where they live, and NumPy's view of those in host memory."""

import sys
from typing import Any

import numpy as np

from vecsim.arrays import Array

_DLPACK_GPU_KINDS = (2, 13)  # CUDA memory, plain and managed


def is_tensor(array: object) -> bool:
    """Whoever has a tensor has imported torch, so this never needs to."""
    return isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ()))


def gpu_of(array: Any) -> int | None:
    """The number of the GPU that holds the array, if one does."""
    if isinstance(array, np.ndarray):
        return None
    if hasattr(array, "__dlpack_device__"):
        kind, index = array.__dlpack_device__()
        return int(index) if kind in _DLPACK_GPU_KINDS else None
    if hasattr(array, "__cuda_array_interface__"):
        import cupy

        return int(cupy.asarray(array).device.id)
    return None


def without_gradient(array: Any, to_write: bool) -> Any:
    """torch shares no tensor that has a gradient, and NumPy and CuPy have no bfloat16."""
    if not is_tensor(array):
        return array
    tensor = array.detach()
    return tensor.float() if str(tensor.dtype) == "torch.bfloat16" and not to_write else tensor


def as_host_array(name: str, array: object, to_write: bool = False) -> Array:
    """A NumPy array that a kernel can read: aligned, and in this machine's byte order."""
    source = without_gradient(array, to_write)
    has_dlpack_only = hasattr(source, "__dlpack__") and not hasattr(source, "__array__")
    try:
        result = np.from_dlpack(source) if has_dlpack_only else np.asarray(source)
    except ValueError as error:
        raise ValueError(f"{name} must form an array: {error}") from None
    if not (result.dtype.isnative and result.flags.aligned):
        result = result.astype(result.dtype.newbyteorder("="))
    if to_write and not writes_through(result, array):
        raise TypeError(f"{name} must be an array that can be written in place")
    return result


def writes_through(adopted: Array, given: object) -> bool:
    return bool(adopted.flags.writeable and (adopted is given or not adopted.flags.owndata))
