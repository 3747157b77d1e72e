"""Room to recurse as deep as the rules nest, without raising the whole process's limit on recursion."""

import contextvars
import functools
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_HEADROOM = 300  # frames that may pile up between two functions that look


def deep(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Once the stack is nearly full, the function goes on in a new thread, whose stack is empty."""

    @functools.wraps(function)
    def with_room(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        try:
            sys._getframe(max(sys.getrecursionlimit() - _HEADROOM, _HEADROOM // 4))
        except ValueError:
            pass
        else:
            return _in_new_thread(functools.partial(function, *arguments, **keywords))
        return function(*arguments, **keywords)

    return with_room


def _in_new_thread(work: Callable[[], _Result]) -> _Result:
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return outcome.result()
