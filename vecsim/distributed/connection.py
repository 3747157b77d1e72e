"""Joins a Ray, or starts one on this machine."""

import contextlib
import importlib.util
import os
import socket
from collections.abc import Iterator
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

_PATIENCE = 5  # seconds; Ray itself would try a dead address for minutes

# A Ray of our own stays on this machine.
_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this makes it listen on loopback only
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or under `uv run` each worker would install the project anew
    "RAY_worker_niceness": "0",  # or the workers would yield to every other process
    "RAY_USAGE_STATS_ENABLED": "0",
    # Even so it asks clouds' metadata services where it is. With no usable proxy, those requests never leave.
    "http_proxy": "none://",
    "no_proxy": "",
    "NO_PROXY": "",
}
# Something else may listen at the address, such as Ray's dashboard.
_IMPATIENT = {"RAY_NUM_REDIS_GET_RETRIES": "1", "RAY_py_gcs_connect_timeout_s": str(_PATIENCE)}


@contextlib.contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Gives the module `ray`. A Ray that the program has joined already is used, and left as it is."""
    if not importlib.util.find_spec("ray"):
        raise RuntimeError("workers need Ray: run `pip install ray`, or use the extra `ray`")
    with mock.patch.dict(os.environ, _PRIVATE if address is None else _IMPATIENT):
        import ray  # it reads some of those variables now

        is_ours = not ray.is_initialized()
        if is_ours and address is None:
            ray.init("local", include_dashboard=False, logging_level="error", log_to_driver=False)
        elif is_ours and address is not None:
            _check_reachable(address)
            ray.init(address, logging_level="error", log_to_driver=False)
    try:
        yield ray
    finally:
        if is_ours:
            ray.shutdown()


def _check_reachable(address: str) -> None:
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("it must be 'auto', HOST:PORT or ray://HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), _PATIENCE).close()
    except (OSError, ValueError) as error:
        raise ConnectionError(f"cannot reach a Ray at {address!r}: {error}") from None
