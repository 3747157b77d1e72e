"""Compiles a source text into GPU machine code. This needs NVRTC, but no GPU or driver.

CuPy's own compiler would force denormal floats to zero, which the CPU does not, and needs CUDA's headers.
"""

from pathlib import Path

from cupy.cuda import nvrtc

from vecsim.compiler import cache
from vecsim.compiler.headers import BuildError

_FLAGS = (
    "--std=c++17",
    "--device-as-default-execution-space",  # so that rules are plain C++
    "--fmad=false",  # floats must match the CPU's
    "--ptxas-options=-v",  # the log then lists registers and spills
)


def version() -> str:
    return str(nvrtc.getVersion())


def compile_with_log(source: str, architecture: str) -> tuple[bytes, str]:
    program = nvrtc.createProgram(source, "vecsim.cu", (), ())
    try:
        nvrtc.compileProgram(program, (*_FLAGS, f"-arch=sm_{architecture}"))
        # CuPy drops the last byte, a zero, as if this were text. A file needs it back.
        return nvrtc.getCUBIN(program) + b"\0", nvrtc.getProgramLog(program)
    except nvrtc.NVRTCError:
        raise BuildError(
            f"NVRTC failed for sm_{architecture}\n{nvrtc.getProgramLog(program)}".strip()
        ) from None
    finally:
        nvrtc.destroyProgram(program)


def compile_cubin(source: str, architecture: str) -> Path:
    return cache.cached(
        [source, architecture, version(), *_FLAGS],
        ".cubin",
        lambda path: path.write_bytes(compile_with_log(source, architecture)[0]),
    )
