"""Which Ray is chosen. A stand-in for Ray notes the address that it is given."""

import socket
import sys
import types
from importlib.machinery import ModuleSpec

import pytest

from vecsim.distributed import connection


@pytest.fixture
def ray(monkeypatch):
    ray = types.SimpleNamespace(__spec__=ModuleSpec("ray", None), joined=[])
    ray.init, ray.shutdown = lambda address, **_: ray.joined.append(address), ray.joined.clear
    ray.is_initialized = lambda: bool(ray.joined)
    ray.get_runtime_context = lambda: types.SimpleNamespace(namespace=ray.joined[0])
    monkeypatch.setitem(sys.modules, "ray", ray)
    monkeypatch.setattr(connection, "_constants", dict)
    monkeypatch.setattr(connection, "_ours", {})
    return ray


@pytest.fixture
def listening():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


def test_the_argument_comes_before_the_variable_and_that_before_a_new_ray(ray, listening, monkeypatch):
    for argument, variable, chosen in [
        (None, listening, listening),
        (None, "auto", "auto"),
        (None, "local", "local"),
        (None, "", "local"),
        (listening, "auto", listening),
        ("local", listening, "local"),
    ]:
        monkeypatch.setenv("RAY_ADDRESS", variable)
        with connection.connected(argument):
            assert ray.joined == [chosen]


def test_a_ray_that_the_program_has_joined_comes_first(ray, listening, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", listening)
    ray.init("its own")
    with connection.connected(None):
        pass
    assert ray.joined == ["its own"]


def test_a_wrong_variable_is_named(ray, listening, monkeypatch):
    for variable, cause in ((f"http://{listening}", "a dashboard"), ("no-port", "HOST:PORT")):
        monkeypatch.setenv("RAY_ADDRESS", variable)
        with pytest.raises(ConnectionError, match=f"from RAY_ADDRESS.*{cause}"), connection.connected(None):
            pass
