"""Takes the place of zig.exe, which needs a kind of file lock that Wine lacks.

It hands its arguments to the same release of zig for Linux, which builds for any system.
"""

import ctypes
import os
import sys
import tempfile
from pathlib import Path

_linux_name = ctypes.windll.kernel32.wine_get_unix_file_name
_linux_name.restype = ctypes.c_char_p


def for_linux(word: str) -> bytes:
    return _linux_name(word) if Path(word).is_absolute() else word.encode()


with tempfile.TemporaryDirectory() as scratch:
    # A Linux process inherits neither the pipes nor the variables of a Windows one.
    script = 'cd "$0" && ZIG_GLOBAL_CACHE_DIR=$PWD ZIG_LOCAL_CACHE_DIR=$PWD "$@" >out 2>errors'
    words = [
        for_linux(word) for word in ("/bin/sh", "-c", script, scratch, os.environ["LINUX_ZIG"], *sys.argv[1:])
    ]
    status = ctypes.windll.ntdll["__wine_unix_spawnvp"]((ctypes.c_char_p * (len(words) + 1))(*words), True)
    sys.stdout.buffer.write(Path(scratch, "out").read_bytes())
    sys.stderr.buffer.write(Path(scratch, "errors").read_bytes())
sys.exit(status)
