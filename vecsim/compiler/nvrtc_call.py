"""One call of NVRTC. Other processes run this file too, so it does without vecsim and most of CuPy, whose
imports take over a second."""

from cupy_backends.cuda.libs import nvrtc


def makes_ptx(flags: tuple[str, ...]) -> bool:
    return flags[-1].startswith("-arch=compute")


def attempt(source: str, flags: tuple[str, ...]) -> tuple[bytes | None, str]:
    """Gives the code, or None if the source has errors, and the log."""
    program = nvrtc.createProgram(source, "vecsim.cu", (), ())
    try:
        nvrtc.compileProgram(program, flags)
        # CuPy drops the last byte, a zero, as if this were text. A file needs it back.
        code = (nvrtc.getPTX if makes_ptx(flags) else nvrtc.getCUBIN)(program) + b"\0"
        return code, nvrtc.getProgramLog(program)
    except nvrtc.NVRTCError:
        return None, nvrtc.getProgramLog(program)
    finally:
        nvrtc.destroyProgram(program)
