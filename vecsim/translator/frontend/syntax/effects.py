"""Tells from an expression's text that nothing would be lost if it were not worked out."""

import ast
import types

from vecsim.translator.errors import Halt, Refusal
from vecsim.translator.frontend.syntax.frames import Frame
from vecsim.translator.source.authors import is_foreign, is_installed

_READING = {
    *("all", "any", "astype", "copy", "count", "flatten", "format", "get", "index", "isoformat", "item"),
    *("items", "join", "keys", "max", "mean", "min", "std", "sum", "tobytes", "tolist", "values"),
}
_CHANGING = {"next", "setattr", "delattr", "exec", "eval", "random", "heapq", "bisect", "operator"}


def has_none(frame: Frame, node: ast.expr) -> bool:
    nodes = list(ast.walk(node))
    if any(isinstance(each, ast.NamedExpr | ast.Yield | ast.YieldFrom) for each in nodes):
        return False
    return all(_only_reads(frame, each.func) for each in nodes if isinstance(each, ast.Call))


def _only_reads(frame: Frame, callee: ast.expr) -> bool:
    """A library's function is taken to, unless it draws or is known to change its argument."""
    names: list[str] = []
    while isinstance(callee, ast.Attribute):
        names.append(callee.attr)
        callee = callee.value
    if not isinstance(callee, ast.Name) or not frame.is_global(callee.id):
        return bool(names) and names[0] in _READING
    try:
        root = frame.outer(callee.id)
    except (Halt, Refusal):
        return False
    if not isinstance(root, types.ModuleType):
        home = getattr(root, "__module__", None) or ""
        is_librarys = is_foreign(root) and (isinstance(root, type) or not names)
    else:
        home = root.__name__
        is_installed_one = is_installed(getattr(root, "__file__", None) or "", frame.flow.site)
        is_librarys = is_installed_one or is_foreign(types.SimpleNamespace(__module__=home))
    return is_librarys and _CHANGING.isdisjoint([callee.id, *names, *home.lstrip("_").split(".")])
