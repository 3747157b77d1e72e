"""Joins a Ray, or starts one on this machine."""

import contextlib
import dataclasses
import importlib.util
import os
import socket
import threading
import warnings
from collections.abc import Iterator, Mapping, MutableMapping
from types import ModuleType
from typing import TypeVar
from urllib.parse import urlsplit

_LOCAL = "local"  # the address by which Ray means a new one on this machine
_PATIENCE = 5  # seconds; Ray itself would try a dead address for minutes

# A Ray of our own stays on this machine. Its processes read these variables.
_PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this makes it listen on loopback only
    "RAY_worker_niceness": "0",  # or the workers would yield to every other process
    "RAY_USAGE_STATS_ENABLED": "0",
    # Even so it asks clouds' metadata services where it is. With no usable proxy, those requests never leave.
    "http_proxy": "none://",
    "no_proxy": "",
    "NO_PROXY": "",
}
# This process read such variables into constants when it imported Ray, which may be long ago.
_PRIVATE_CONSTANTS = {
    "ENABLE_RAY_CLUSTER": False,
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": False,  # or under `uv run` each worker would install the project anew
}
# Something else may listen at the address, such as Ray's dashboard.
_IMPATIENT = {"RAY_py_gcs_connect_timeout_s": str(_PATIENCE)}
_IMPATIENT_CONSTANTS = {"NUM_REDIS_GET_RETRIES": 1}

_Value = TypeVar("_Value")


@dataclasses.dataclass
class _Connection:
    address: str
    users: int = 0


# Those that we made, by their namespace, which is new with each `ray.init`.
_ours: dict[str, _Connection] = {}
_lock = threading.Lock()


@contextlib.contextmanager
def connected(address: str | None) -> Iterator[ModuleType]:
    """Gives the module `ray`. A process has one connection, and if we made it, its last user ends it."""
    if not importlib.util.find_spec("ray"):
        raise RuntimeError("workers need Ray: run `pip install 'ray[client]'`, or use the extra `ray`")
    wanted = address if address is not None else os.environ.get("RAY_ADDRESS") or _LOCAL
    with _lock:
        with _overriding(os.environ, {} if wanted == _LOCAL else _IMPATIENT):
            import ray  # its C++ half reads them now, once

        if not ray.is_initialized():
            if wanted == _LOCAL:
                _start(ray)
            else:
                _join(ray, wanted, origin=" (from RAY_ADDRESS)" * (address is None))
            _ours[_namespace(ray)] = _Connection(wanted)
        namespace = _namespace(ray)
        if ours := _ours.get(namespace):
            if address not in (None, "auto", ours.address):
                warnings.warn(
                    f"ray_address {address!r} is ignored: an open cluster has chosen this process's Ray",
                    RuntimeWarning,
                    stacklevel=1,
                )
            ours.users += 1
    try:
        yield ray
    finally:
        with _lock:
            if ours:
                ours.users -= 1
                if ours.users == 0 and ray.is_initialized() and _namespace(ray) == namespace:
                    ray.shutdown()


def _namespace(ray: ModuleType) -> str:
    return str(ray.get_runtime_context().namespace)


def _start(ray: ModuleType) -> None:
    with _overriding(os.environ, _PRIVATE), _overriding(_constants(), _PRIVATE_CONSTANTS):
        ray.init(_LOCAL, include_dashboard=False, logging_level="error", log_to_driver=False)


def _join(ray: ModuleType, address: str, origin: str) -> None:
    if address.startswith("ray://") and not importlib.util.find_spec("grpc"):
        raise RuntimeError("a ray:// address needs `pip install 'ray[client]'`, or the extra `ray`")
    if address != "auto":
        _check_reachable(address, origin)
    with _overriding(_constants(), _IMPATIENT_CONSTANTS):
        ray.init(address, logging_level="error", log_to_driver=False)


def _check_reachable(address: str, origin: str) -> None:
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.scheme in ("http", "https"):
            raise ValueError("that is the address of a dashboard, and not of the cluster")
        if not (parts.hostname and parts.port):
            raise ValueError("it must be 'auto', 'local', HOST:PORT or ray://HOST:PORT")
        socket.create_connection((parts.hostname, parts.port), _PATIENCE).close()
    except (OSError, ValueError) as error:
        raise ConnectionError(f"cannot reach a Ray at {address!r}{origin}: {error}") from None


def _constants() -> dict[str, object]:
    """Ray has no public way to these: it swaps a loopback address given to `init` for an outward one."""
    return vars(importlib.import_module("ray._private.ray_constants"))


@contextlib.contextmanager
def _overriding(settings: MutableMapping[str, _Value], values: Mapping[str, _Value]) -> Iterator[None]:
    before = {name: settings[name] for name in values if name in settings}
    settings.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            settings.pop(name, None)
        settings.update(before)
