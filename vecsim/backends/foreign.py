"""Arrays that callers bring: where they live, and NumPy's view of those in host memory."""

import ctypes
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DLPACK_GPU_KINDS = (2, 13)  # CUDA memory, plain and managed
_DLPACK_FLAGS_OFFSET, _DLPACK_READ_ONLY = 24, 1  # in DLManagedTensorVersioned


class ReadOnlyError(TypeError):
    def __str__(self) -> str:
        return f"{self.args[0]} must be an array that can be written in place"


def is_tensor(array: object) -> bool:
    """Whoever has a tensor has imported torch, so this never needs to."""
    return isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ()))


def kind_of(dtype: np.dtype[Any]) -> str:
    """NumPy has no bfloat16: ml_dtypes adds one, and our view of a tensor names it in the metadata."""
    if dtype.metadata:
        return str(dtype.metadata.get("name", dtype.kind))
    return "bfloat16" if dtype.type.__name__ == "bfloat16" else dtype.kind


def is_bfloat16(array: Any) -> bool:
    return is_tensor(array) and array.dtype == sys.modules["torch"].bfloat16


def as_int16(tensor: Any) -> Any:
    """The bits of a tensor of bfloat16, in the same memory."""
    return tensor.detach().view(sys.modules["torch"].int16)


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
    """torch shares no tensor that has a gradient, and NumPy and CuPy have no bfloat16 or float8."""
    if not is_tensor(array):
        return array
    tensor = array.detach()
    return (
        tensor.float()
        if str(tensor.dtype).startswith(("torch.bfloat16", "torch.float8")) and not to_write
        else tensor
    )


def as_host_array(name: str, array: object, to_write: bool = False) -> NDArray[Any]:
    """A NumPy array that a kernel can read: aligned, and in this machine's byte order."""
    source = without_gradient(array, to_write)
    has_dlpack_only = hasattr(source, "__dlpack__") and not hasattr(source, "__array__")
    try:
        result = np.from_dlpack(source) if has_dlpack_only else np.asarray(source)
    except ValueError as error:
        raise ValueError(f"{name} must form an array: {error}") from None
    if not (result.dtype.isnative and result.flags.aligned):
        result = result.astype(result.dtype.newbyteorder("="))
    if to_write and not (result.flags.writeable and (result is array or not result.flags.owndata)):
        raise ReadOnlyError(name)
    return result


def is_read_only(array: Any) -> bool:
    """Asks another library's array on a GPU, since CuPy's view of it would be writable in any case."""
    if is_tensor(array):
        return False
    if hasattr(array, "__cuda_array_interface__"):
        return bool(array.__cuda_array_interface__["data"][1])
    try:
        capsule = array.__dlpack__(max_version=(1, 0))
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    except (TypeError, ValueError):  # before version 1, DLPack could not say
        return False
    return bool(ctypes.c_uint64.from_address(address + _DLPACK_FLAGS_OFFSET).value & _DLPACK_READ_ONLY)
