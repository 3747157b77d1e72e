"""What makes a game in Python slow, each with its line and what to do about it."""

from collections.abc import Iterator

import numpy as np

from vecsim.compiler.headers import PythonEnv, PythonGame
from vecsim.translator import ir
from vecsim.translator.errors import Site
from vecsim.translator.interfaces import declarations, games
from vecsim.translator.interfaces.layout import Layout
from vecsim.translator.ir import Op, Scalar, Storage, Variable
from vecsim.translator.types import machine

_ROOMY = 256  # bytes: about what a thread keeps in registers
_MOST_LINES = 3  # that are shown for one cause
_ARITHMETIC = {Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.FLOOR_DIVIDE, Op.MODULO, Op.POWER, Op.MATH}

_DOUBLES = (
    "The rules compute with doubles, as Python does, and consumer cards are many times slower at those. "
    "If float32 is precise enough, set `float_type = np.float32`."
)
_NUMPY_INT = (
    "The state has int64 values, NumPy's default, which a GPU works on in halves. "
    "Give a dtype such as np.int8, or convert a number with int()."
)
_LONG_INT = (
    "An int may need more than 32 bits, as far as the rules show, and a GPU works on those in halves. "
    "Bound it with `min`, `%` or `&`."
)
_WIDE_INT = (
    "An int may need more than 64 bits, as far as the rules show, so it takes several words and a check. "
    "Bound it with `min`, `%` or `&`."
)

_OBJECTS = (
    "An object, a container or a string is made in the arena, which costs memory traffic and later a "
    "collection. Where that happens at every step, change one in place, or use a tuple or an array."
)
Cause = tuple[str, Site | None]


def advice(game: PythonGame) -> list[str]:
    translation, entries = games.translate_to_ir(game.instance)
    if is_env := isinstance(game, PythonEnv):  # Its `reset` is mostly gymnasium's seeding.
        entries = [entry for entry in entries if entry.name == "step"]
    causes = [
        *_in_state(games.written_by_user(game.instance), translation.layout),
        *_in_statements(ir.everything(entries)),
    ]
    if is_env:  # It has no `float_type`, and its generator's ints are NumPy's.
        causes = [each for each in causes if each[0] not in (_DOUBLES, _WIDE_INT)]
    lines: dict[str, dict[str, None]] = {}
    for text, site in causes:
        lines.setdefault(text, {}).update({f"  {site}: {site.text.strip()}": None} if site else {})
    return [_paragraph(text, list(found)) for text, found in lines.items()]


def _paragraph(text: str, lines: list[str]) -> str:
    more = [f"  and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "\n".join([text, *lines[:_MOST_LINES], *more])


def _in_state(game: object, layout: Layout) -> Iterator[Cause]:
    members = {name: layout.dtype[name] for name in layout.dtype.names or ()}
    if (size := layout.dtype.itemsize) > _ROOMY:
        name = max(members, key=lambda name: members[name].itemsize)
        yield (
            f"Every step loads and stores a state of {size:,} bytes, and `{name}` has "
            f"{members[name].itemsize:,} of them. Use a narrower dtype, or the bits of an integer.",
            declarations.site_for(game, f"`{name}`"),
        )
    for name, dtype in members.items():
        if dtype.base in (np.int64, machine.LONG.dtype) and (field := layout.fields.get(name)):
            text = _WIDE_INT if dtype.base != np.int64 else _LONG_INT if field.type.is_python else _NUMPY_INT
            yield text, declarations.site_for(game, f"`{name}`")


def _in_arithmetic(statement: ir.Statement) -> Iterator[Cause]:
    """Ranges have narrowed each int by now, so one that is still wide was not seen to be small."""
    for part in ir.parts(statement.reads):
        if part.op in _ARITHMETIC and part.type.dtype == np.float64:
            yield _DOUBLES, statement.site
        elif part.op in _ARITHMETIC and part.type is machine.WIDE:
            yield _WIDE_INT, statement.site


def _in_statements(statements: list[ir.Statement]) -> Iterator[Cause]:
    known: set[Variable | Storage] = set()  # once the short loops are unrolled
    for each in statements:
        yield from _in_arithmetic(each)
        if (
            isinstance(each, ir.Assign)
            and each.value.op is Op.ARENA
            and each.value.detail.name in ("make", "clone")
        ):
            yield _OBJECTS, each.site
        if isinstance(each, ir.Loop) and each.count is not None and each.count.low == each.count.high:
            known.add(each.target)
        elif isinstance(each, ir.Loop):
            yield (
                "A loop's length depends on the game, so the games beside it wait for the longest. "
                "Where it is short, loop a constant number of times.",
                each.site,
            )
        elif (
            isinstance(each, ir.Assign)
            and each.target.definition is not None
            and known >= set(ir.leaves(each.reads))
        ):
            known.add(each.target)
        elif (
            isinstance(each, ir.Declare)
            and isinstance(array := each.target, Storage)
            and array.values is None
            and array.size * machine.size_of(array.type) > _ROOMY
        ):
            yield (
                f"A temporary array or list takes more than {_ROOMY} bytes. "
                "Use a narrower dtype, or a loop that needs no array.",
                each.site,
            )
        if any(not known >= set(ir.leaves([place])) for place in _places(each)):
            yield (
                "An array is indexed at a place that depends on the game, which keeps it out of registers. "
                "A small board is faster as the bits of an integer.",
                each.site,
            )


def _places(statement: ir.Statement) -> Iterator[Scalar]:
    """Only the rules' own arrays count. Constants, parameters and observations are in memory anyway."""
    uses = [part.operands for part in ir.parts(statement.reads)]
    for use in [*uses, (statement.target, statement.index)] if isinstance(statement, ir.Store) else uses:
        match use:
            case (Storage(values=None) as array, Scalar() as place) if array.home is not ir.Home.ARENA:
                if not array.is_external or array.name.startswith("state."):
                    yield place
