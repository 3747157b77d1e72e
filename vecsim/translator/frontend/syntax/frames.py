"""One call of a function that is being translated, and its names."""

import ast
import builtins
import difflib
import types
from collections.abc import Callable
from typing import Any

from vecsim.translator.errors import Breakdown, Halt, Refusal, Site, TranslationError
from vecsim.translator.frontend import recovery
from vecsim.translator.source import authors, parsing, scopes
from vecsim.translator.stack import deep
from vecsim.translator.values.arena import fields
from vecsim.translator.values.flow import Flow
from vecsim.translator.values.kinds import UNBOUND, Array, List, Maybe, Ref
from vecsim.translator.values.numeric import scalars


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
        self.scope = scopes.scope_of(node)
        self.is_shown = not source.file.startswith("translator/")  # messages name the user's lines alone
        self._entry = flow.site if authors.is_installed(source.file, flow.site) else None  # the user's line
        self.is_captured = False
        self.scope_object: Ref | None = None  # holds the variables of the functions that outlive it
        self.loops: list[tuple[Callable[[], object], ...]] = []  # what `break` and `continue` do
        self.on_return: Callable[[Any], object]
        self.on_yield: Callable[[Any], object]

    def at(self, node: ast.stmt | ast.expr, translate: Callable[..., Any], *arguments: Any) -> Any:
        """`translate(*arguments)`, with its statements, faults and refusals placed at the node."""
        flow = self.flow
        outer = flow.site, flow.node, flow.nesting, flow.is_shown
        flow.node, flow.is_shown = node, self.is_shown
        if self.is_shown:
            site, entry = self.source.site(node), self._entry
            flow.site = entry._replace(onward=(*entry.onward, site)) if entry else site
        flow.nesting += 1
        try:
            return translate(*arguments) if flow.nesting % 8 else _with_room(translate, *arguments)
        except Refusal as refusal:
            _locate(flow, refusal)
            raise
        except (Halt, TranslationError):
            raise
        except Exception as error:
            raise _locate(flow, Breakdown(error)) from error
        finally:
            flow.site, flow.node, flow.nesting, flow.is_shown = outer

    def owner_of(self, name: str) -> "Frame | None":
        if name in self.scope.names:
            return self
        return None if name in self.scope.globals else self.parent and self.parent.owner_of(name)

    def is_global(self, name: str) -> bool:
        return self.owner_of(name) is None

    def read(self, name: str) -> Any:
        if (owner := self.owner_of(name)) is None:
            return self.outer(name)
        flow = self.flow
        flow.see((owner, name))
        scope = self._scope_with(owner, name)
        value: Any = fields.read(flow, scope, name) if scope else flow.environment.get((owner, name), UNBOUND)
        if value is UNBOUND or (isinstance(value, Maybe) and value.otherwise is UNBOUND):
            message = f"the local variable `{name}` has no value here"
            flow.facts.add(("carried", owner.node, name))
            if not isinstance(value, Maybe):
                flow.fail(UnboundLocalError, message)
            flow.check(scalars.negation(value.is_there), UnboundLocalError, message)
            value = value.value
        return value

    def _scope_with(self, owner: "Frame", name: str) -> Ref | None:
        return (
            owner.scope_object
            if owner.scope_object and ("in a scope", owner.node, name) in self.flow.facts
            else None
        )

    def outer(self, name: str) -> Any:
        function = self.function
        if name in function.__code__.co_freevars:
            cell = (function.__closure__ or ())[function.__code__.co_freevars.index(name)]
            try:
                return cell.cell_contents
            except ValueError:
                self.flow.fail(NameError, f"the free variable `{name}` has no value")
        # Libraries such as Ray put a `print` of their own among the builtins.
        for names in (function.__globals__, {"print": silence}, vars(builtins)):
            if name in names:
                return names[name]
        close = difflib.get_close_matches(name, [*self.scope.names, *function.__globals__], 1)
        raise Refusal(
            f"the name `{name}` is not defined" + "".join(f"; did you mean `{each}`?" for each in close)
        )

    def bind(self, name: str, value: Any) -> None:
        if (owner := self.owner_of(name)) is None:
            raise Refusal(
                f"all games would share `{name}`, so the rules cannot change it; make it an attribute"
            )
        if self.is_shown and isinstance(array := value.stored if isinstance(value, List) else value, Array):
            array.storage.name = array.storage.name or name
        self.flow.see((owner, name))
        if scope := self._scope_with(owner, name):
            return fields.write(self.flow, scope, name, value)
        self.flow.environment[owner, name] = self.flow.keep(value, name if self.is_shown else "")

    def unbind(self, name: str) -> None:
        self.read(name)
        self.bind(name, UNBOUND)

    def lose(self, statement: ast.stmt) -> None:
        """After a refusal: nothing is known of what it would have bound, or might have added to."""
        environment, bound = self.flow.environment, scopes.bound_names([statement])
        for name in bound | {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}:
            key = self.owner_of(name), name
            if key[0] and (name in bound or recovery.may_grow(environment.get(key))):
                environment[key] = recovery.LOST

    def forget(self) -> None:
        for name in () if self.is_captured else self.scope.names:
            self.flow.environment.pop((self, name), None)


@deep
def _with_room(translate: Callable[..., Any], *arguments: Any) -> Any:
    return translate(*arguments)


def _locate(flow: Flow, refusal: Refusal) -> Refusal:
    if refusal.site is None:
        refusal.site, refusal.callers = flow.site, callers_of(flow)
        refusal.may_follow = recovery.may_follow(flow, refusal)
    return refusal


def callers_of(flow: Flow, is_leaving: bool = False) -> tuple[Site, ...]:
    """The first site on the path is the method's own `def`, and a `yield` goes back to whoever loops."""
    sites: list[Site] = []
    for step in flow.path:
        if isinstance(step, Site):
            sites.append(step)
        elif isinstance(step, ast.Yield | ast.YieldFrom):
            del sites[-1:]
    by_line = {str(site): site for site in (*reversed(sites[1:]), *flow.callers)}
    return (*[flow.site] * is_leaving, *(site for line, site in by_line.items() if line != str(flow.site)))
