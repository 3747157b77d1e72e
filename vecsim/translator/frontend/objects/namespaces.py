"""An object's `__dict__`, in plain Python that is translated. Hooks use it to get round themselves."""

from dataclasses import dataclass
from typing import Any


def holds(owner: Any, name: str) -> bool:
    """This and the next three have their compiled meanings in `attributes`."""
    return name in vars(owner)


def held(owner: Any, name: str) -> Any:
    return vars(owner)[name]


def hold(owner: Any, name: str, value: Any) -> None:
    vars(owner)[name] = value


def drop(owner: Any, name: str) -> None:
    del vars(owner)[name]


@dataclass(frozen=True, eq=False)
class Namespace:
    owner: Any

    def __contains__(self, name: str) -> bool:
        return holds(self.owner, name)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError("the object has no such attribute")
        return held(self.owner, name)

    def __setitem__(self, name: str, value: Any) -> None:
        hold(self.owner, name, value)

    def __delitem__(self, name: str) -> None:
        self.pop(name)

    def get(self, name: str, default: Any = None) -> Any:
        return held(self.owner, name) if name in self else default

    def pop(self, name: str, *default: Any) -> Any:
        value = self.get(name, *default) if default else self[name]
        drop(self.owner, name)
        return value

    def setdefault(self, name: str, default: Any = None) -> Any:
        if name not in self:
            self[name] = default
        return self[name]

    def update(self, entries: Any = (), /, **named: Any) -> None:
        for name, value in dict(entries, **named).items():
            self[name] = value
