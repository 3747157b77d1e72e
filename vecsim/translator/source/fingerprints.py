"""Tells whether a game or a policy is the Python that a stored file was made with.

A fingerprint covers the code that the rules can reach, and the data that this code names. It depends on
neither the translator, the version of Python, nor where and how the text is laid out. Files hold
fingerprints, so a change to what this module writes needs a new version of their format.
"""

import ast
import dis
import enum
import functools
import hashlib
import marshal
import numbers
import operator
import sys
import types
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space

from vecsim.translator.errors import Refusal
from vecsim.translator.source import parsing
from vecsim.translator.source.copying import ATOMS, HOOKS, are_constant, attributes_of, home_of, is_library

# All that vecsim asks of a game in order to play it.
_OF_A_GAME = (
    *("reset", "step", "observe", "legal", "mover", "measures", "observation_space", "action_space"),
    *("parameters", "players", "simultaneous", "max_turns", "illegal_penalty", "persistent", "float_type"),
    "version",
)
_OF_AN_ENV = ("reset", "step", "observation_space", "action_space")
_OF_A_SPACE = ("shape", "dtype", "low", "high", "n", "nvec", "start", "spaces")
_OF_A_WRAPPER = (
    *("__wrapped__", "__func__", "__self__", "fget", "fset"),
    *("func", "args", "keywords", "default_factory", "maxlen"),
)
_CONSTRUCTORS = ("__new__", "__init__")
_NOT_FOR_RULES = (*_CONSTRUCTORS, *HOOKS, "__repr__", "__str__", "__del__", "__init_subclass__")
_WITHOUT_EFFECT = ("annotation", "returns", "type_comment", "type_params", "kind", "ctx", "simple")
_PRINTABLE = (numbers.Number, range, slice, np.dtype, operator.itemgetter, operator.attrgetter)
_ANY_NAME = "*"  # what code names that works out its attributes' names


def of_game(game: Any) -> str:
    """`__init__` counts by what it has left, but for the parameters and what `reset` overwrites."""
    overwritten = _assigned_by_reset(type(game)) - set(getattr(game, "persistent", None) or ())
    return _Reader(game, _OF_A_GAME, {*game.parameters, *overwritten}).fingerprint


def of_env(env: Any, ignored: Collection[str]) -> str:
    """Those attributes count in none of its layers."""
    return _Reader(env, _OF_AN_ENV, ignored, is_deep=True).fingerprint


def of_policy(choose: Callable[..., Any]) -> str:
    return _Reader(choose, ["float_type"]).fingerprint


def constants_of(kind: type) -> list[Any]:
    """Lists the objects that the rules of a game's class reach without an instance, but for mere data."""
    met = _Reader(kind, _OF_A_GAME).met.values()
    return [each for _, each in met if not is_library(type(each))]


class _Code(NamedTuple):
    text: str
    globals: list[str]
    imports: list[str]
    names: list[str]  # of the attributes that it may read


class _Reader:
    """Writes a line for each thing that it reaches. An attribute is reached once some code names it."""

    def __init__(
        self, root: Any, names: Iterable[str] = (), ignored: Collection[str] = (), is_deep: bool = False
    ) -> None:
        self._root, self._ignored, self._is_deep = root, ignored, is_deep
        self._kinds = (root if isinstance(root, type) else type(root)).__mro__
        inner = type(root.unwrapped).__mro__ if is_deep else ()
        self._packages = {home_of(each).partition(".")[0] for each in (root, *self._kinds, *inner)}
        self.met: dict[int, tuple[str, Any]] = {}  # each object's number, by its id
        self._names, self._made = set(names), set[type]()
        self._unnamed: defaultdict[str, list[tuple[str, Any]]] = defaultdict(list)  # attributes, by name
        self._waiting: deque[tuple[str, Callable[[Any], str], Any]] = deque([("", self._token, root)])
        digest = hashlib.sha256()
        while self._waiting:
            label, describe, value = self._waiting.popleft()
            digest.update(f"{label} {describe(value)}\n".encode(errors="backslashreplace"))
        self.fingerprint = digest.hexdigest()[:32]

    def _token(self, value: Any) -> str:
        """Gives a value in place, and anything with an identity as its number."""
        if type(value) in ATOMS:
            return hex(value) if type(value) is int else ascii(value)
        if isinstance(value, np.generic):
            return f"{value.dtype.str}:{value.tobytes().hex()}"
        if type(value) in (tuple, frozenset):
            return self._contents(value)
        if _is_definition(value) and self._is_others(value):
            owner = getattr(value, "__self__", None)
            is_bound = isinstance(owner, dict | list | tuple | str | np.ndarray) or not is_library(
                type(owner)
            )
            return f"<{value.__name__}>{self._token(owner) if is_bound else ''}"
        if isinstance(value, type) and value not in self._kinds and value not in self._made:
            self._made.add(value)
            self._waiting.append(("made by", self._constructors, value))
        return self._number(value)

    def _tokens(self, values: Iterable[Any]) -> str:
        return f"({' '.join(map(self._token, values))})"

    def _number(self, value: Any) -> str:
        if id(value) not in self.met:
            self.met[id(value)] = (number := f"#{len(self.met)}"), value
            self._waiting.append((number, self._described, value))
        return self.met[id(value)][0]

    def _kind(self, kind: type) -> str:
        """The class of an object that is there already, whose constructor the rules need not call."""
        return f"<{kind.__name__}>" if self._is_others(kind) else self._number(kind)

    def _constructors(self, kind: type) -> str:
        methods = (vars(each).get(name) for each in kind.__mro__ for name in _CONSTRUCTORS)
        return self._tokens(filter(self._is_written, methods))

    def _described(self, value: Any) -> str:
        if isinstance(value, types.FunctionType):
            return self._function(value)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, types.ModuleType):
            self._offer(value, vars(value))
            return "module"
        kind = type(value)
        if isinstance(value, Space) or is_library(kind):
            names = _OF_A_SPACE if isinstance(value, Space) else _OF_A_WRAPPER
            parts = [getattr(value, name, None) for name in names]
        elif isinstance(value, enum.Enum):
            parts = [value.name, value.value]
        else:
            parts = [attributes_of(value).get(name) for name in getattr(kind, "__dataclass_fields__", ())]
            parts = [] if value is self._root else parts
        if kind is types.SimpleNamespace or not is_library(kind):
            self._offer(value, attributes_of(value))
        return f"{self._kind(kind)} {self._tokens(parts)} {self._contents(value)}"

    def _contents(self, value: Any) -> str:
        if isinstance(value, np.ndarray):
            cells = self._tokens(value.flat) if value.dtype.hasobject else _digest(value.tobytes())
            return f"{value.dtype.str} {value.shape} {cells}"
        if isinstance(value, set | frozenset):
            return f"set{self._tokens(sorted(value, key=label_of))}"
        if isinstance(value, dict | types.MappingProxyType):
            return self._contents(list(value.keys())) + self._contents(list(value.values()))
        if isinstance(value, list | tuple | deque):
            items = list(value)
            return (
                _digest(marshal.dumps(items, 2))
                if are_constant(items, (list, tuple))
                else self._tokens(items)
            )
        return (
            str(value) if isinstance(value, (*_PRINTABLE, str)) and not isinstance(value, enum.Enum) else ""
        )

    def _class(self, kind: type) -> str:
        members = getattr(kind, "__members__", {}) if issubclass(kind, enum.Enum) else {}
        own = {name: each for name, each in vars(kind).items() if name not in members}
        self._offer(kind, own)
        specials = [
            (name, each)
            for name, each in sorted(own.items())
            if _is_special(name) and name not in _NOT_FOR_RULES and self._is_written(each)
        ]
        settings = [
            getattr(own.get("__dataclass_params__"), name, None) for name in ("eq", "order", "frozen")
        ]
        declared = (own.get("_fields"), own.get("__match_args__"), own.get("_field_defaults"), *settings)
        bases = " ".join(map(self._kind, kind.__bases__))
        return f"class({bases}) {self._tokens([*specials, *members.values(), *declared])}"

    def _function(self, function: types.FunctionType) -> str:
        code = _code_of(function, function.__code__)
        for name in code.names:
            self._name(name)
        self._offer(function, vars(function))
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        read = {name: function.__globals__[name] for name in code.globals if name in function.__globals__}
        read |= {name: sys.modules[name] for name in code.imports if self._is_own_module(name)}
        read |= {name: each for name, cell in cells if name != "__class__" for each in _in_cell(cell)}
        read |= function.__kwdefaults__ or {}
        return f"{code.text} {self._tokens([function.__defaults__, *sorted(read.items())])}"

    def _offer(self, owner: Any, attributes: Mapping[str, Any]) -> None:
        is_root = self._is_deep or owner is self._root or any(owner is kind for kind in self._kinds)
        for name in sorted(attributes):
            if not (_is_special(name) or (is_root and name in self._ignored)):
                self._unnamed[name].append((self._number(owner), attributes[name]))
                if name in self._names or _ANY_NAME in self._names:
                    self._name(name)

    def _name(self, name: str) -> None:
        self._names.add(name)
        for each in sorted(self._unnamed) if name == _ANY_NAME else [name]:
            found = self._unnamed.pop(each, ())
            self._waiting += ((f"{owner}.{each}", self._token, value) for owner, value in found)

    def _is_others(self, definition: Any) -> bool:
        """An installed package counts by its names alone, unless it is the game's own."""
        name = home_of(definition)
        folders = PurePath(getattr(sys.modules.get(name), "__file__", None) or "").parts
        is_installed = "site-packages" in folders or "dist-packages" in folders
        return is_library(definition) or (is_installed and name.partition(".")[0] not in self._packages)

    def _is_own_module(self, name: str) -> bool:
        """Another's counts for nothing, as it may not have been imported yet."""
        return name in sys.modules and not self._is_others(sys.modules[name])

    def _is_written(self, method: Any) -> bool:
        """Whether the user wrote it. What `dataclass` and its kin write differs between Python's versions."""
        function = getattr(method, "__func__", method)
        is_own = isinstance(function, types.FunctionType) and not self._is_others(function)
        return is_own and function.__code__.co_filename != "<string>"


def label_of(constant: Any) -> str:
    """Names a constant alike in every process."""
    if isinstance(constant, enum.Enum):
        return f"{type(constant).__name__}.{constant.name or label_of(constant.value)}"
    if isinstance(constant, tuple | frozenset):
        labels = list(map(label_of, constant))
        return f"({', '.join(labels if isinstance(constant, tuple) else sorted(labels))})"
    if type(plain := constant.item() if isinstance(constant, np.generic) else constant) in ATOMS:
        return repr(plain)
    named = getattr(constant, "__func__", constant)
    return named.__name__ if isinstance(named, type | types.FunctionType) else f"a {type(constant).__name__}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _is_definition(value: Any) -> bool:
    """A library may write a function in Python, in C or as a ufunc, and change that with any release."""
    is_function = callable(value) and is_library(type(value)) and hasattr(value, "__name__")
    return is_function or isinstance(value, type | types.ModuleType)


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _in_cell(cell: types.CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:  # it is empty
        return []


def _tree_of(function: types.FunctionType) -> ast.FunctionDef | None:
    try:
        return parsing.parse(function)[0]
    except Refusal:  # and so the translation, which has succeeded, did not need it
        return None


@functools.lru_cache(1024)
def _code_of(function: types.FunctionType, code: types.CodeType) -> _Code:
    """Only the compiler knows which names are global, and how it has mangled the private ones."""
    if (tree := _tree_of(function)) is None:
        return _Code("", [], [], [])
    used: defaultdict[str, set[str]] = defaultdict(set)
    codes = [code]
    for part in codes:
        codes += (inner for inner in part.co_consts if isinstance(inner, types.CodeType))
        for instruction in dis.get_instructions(part):
            if instruction.opcode in dis.hasname:
                used[instruction.opname].add(instruction.argval)
    reads = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
    names = {name for opname in reads for name in used[opname]}
    names.update(name for node in ast.walk(tree) for name in _named_by(node))
    own = sorted(name for name in used["LOAD_GLOBAL"] if name.isidentifier() and not _is_special(name))
    arguments = [node.arg for node in ast.walk(tree.args) if isinstance(node, ast.arg)]
    text = _digest(ascii([*arguments, *_normalised(tree.body)]).encode())
    return _Code(text, own, sorted(used["IMPORT_NAME"]), sorted(names))


def _named_by(node: ast.AST) -> list[str]:
    """Gives the attributes that it reads without a dot."""
    match node:
        case ast.MatchClass(kwd_attrs=names):
            return names
        case ast.Call(ast.Name("getattr" | "hasattr"), [_, ast.Constant(str(name)), *_]):
            return [name]
        case ast.Call(ast.Name("getattr" | "hasattr" | "vars" | "attrgetter")):
            return [_ANY_NAME]
        case ast.Attribute(attr="__dict__" | "attrgetter"):
            return [_ANY_NAME]
    return []


def _normalised(body: list[ast.stmt]) -> Iterator[object]:
    """Lists the nodes with their fields. Those that are empty are left out, as later Pythons add such."""
    waiting: list[Any] = [body]
    while waiting:
        if isinstance(node := waiting.pop(), list):
            items = [item for item in node if not _is_idle(item)]
            waiting += items
            yield len(items)
        elif isinstance(node, ast.AST):
            fields = {
                name: value
                for name, value in sorted(ast.iter_fields(node))
                if name not in _WITHOUT_EFFECT and value is not None and value != []
            }
            if isinstance(node, ast.JoinedStr):  # some versions of Python leave empty pieces in it
                fields["values"] = [each for each in node.values if getattr(each, "value", None) != ""]
            waiting += fields.values()
            yield type(node).__name__, *fields
        else:
            yield hex(node) if type(node) is int else node


def _is_idle(node: object) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _assigned_by_reset(kind: type) -> set[str]:
    """Gives each `x` of a `self.x = ...` in `reset`, or in a method that it calls."""
    assigned, methods = set(), ["reset"]
    for name in methods:
        functions = (vars(each).get(name) for each in kind.__mro__)
        for tree in (_tree_of(each) for each in functions if isinstance(each, types.FunctionType)):
            nodes = list(ast.walk(tree)) if tree and tree.args.args else []
            updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
            for node in nodes:
                match node:
                    case ast.Attribute(ast.Name(owner), attribute, use) if (
                        tree and owner == tree.args.args[0].arg
                    ):
                        if isinstance(use, ast.Store) and node not in updated:
                            assigned.add(attribute)
                        elif attribute not in methods:
                            methods.append(attribute)
    return assigned
