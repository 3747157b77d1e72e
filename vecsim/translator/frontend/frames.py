"""One call of a function that is being translated, and its names."""

import ast
import builtins
import difflib
import types
from collections.abc import Callable
from typing import Any

from vecsim.translator.errors import Refusal
from vecsim.translator.source import parsing
from vecsim.translator.values import scalars
from vecsim.translator.values.control import Join
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import UNBOUND, Array, List, Maybe


def silence(*arguments: Any, **keywords: Any) -> None:
    """`print`, when compiled."""


class Frame:
    """`function` is the real one that it stands in. If it is nested, `parent` is the frame that made it."""

    def __init__(
        self,
        flow: Flow,
        node: ast.FunctionDef,
        source: parsing.Source,
        function: types.FunctionType,
        parent: "Frame | None" = None,
    ) -> None:
        self.flow, self.node, self.source, self.function, self.parent = flow, node, source, function, parent
        self.scope = parsing.scope_of(node)
        self.is_shown = not source.file.startswith("translator/")  # messages name the user's lines alone
        self.is_captured = False
        self.loops: list[tuple[Join, Join]] = []  # where `break` and `continue` go
        self.on_return: Callable[[Any], object]
        self.on_yield: Callable[[Any], object]

    def at(self, node: ast.stmt | ast.expr, translate: Callable[..., Any], *arguments: Any) -> Any:
        """`translate(*arguments)`, with its statements, faults and refusals placed at the node."""
        flow = self.flow
        outer = flow.site
        if self.is_shown:
            flow.site = self.source.site(node)
        try:
            return translate(*arguments)
        except Refusal as refusal:
            refusal.site = refusal.site or flow.site
            raise
        finally:
            flow.site = outer

    def _owner(self, name: str) -> "Frame | None":
        return self if name in self.scope.names else self.parent and self.parent._owner(name)

    def read(self, name: str) -> Any:
        if (owner := self._owner(name)) is None:
            return self.outer(name)
        flow = self.flow
        value: Any = flow.environment.get((owner, name), UNBOUND)
        if value is UNBOUND or (isinstance(value, Maybe) and value.otherwise is UNBOUND):
            message = f"the local variable `{name}` has no value here"
            flow.facts.add(("carried", owner.node, name))
            if not isinstance(value, Maybe):
                flow.fail(UnboundLocalError, message)
            flow.check(scalars.negation(value.is_there), UnboundLocalError, message)
            value = value.value
        return value

    def outer(self, name: str) -> Any:
        function = self.function
        if name in function.__code__.co_freevars:
            return (function.__closure__ or ())[function.__code__.co_freevars.index(name)].cell_contents
        # Libraries such as Ray put a `print` of their own among the builtins.
        for names in (function.__globals__, {"print": silence}, vars(builtins)):
            if name in names:
                return names[name]
        close = difflib.get_close_matches(name, [*self.scope.names, *function.__globals__], 1)
        raise Refusal(
            f"the name `{name}` is not defined" + "".join(f"; did you mean `{each}`?" for each in close)
        )

    def bind(self, name: str, value: Any) -> None:
        if (owner := self._owner(name)) is None:
            raise Refusal(
                f"all games would share `{name}`, so the rules cannot change it; make it an attribute"
            )
        if self.is_shown and isinstance(array := value.stored if isinstance(value, List) else value, Array):
            array.storage.name = array.storage.name or name
        self.flow.environment[owner, name] = self.flow.keep(value, name if self.is_shown else "")

    def forget(self) -> None:
        for name in () if self.is_captured else self.scope.names:
            self.flow.environment.pop((self, name), None)
