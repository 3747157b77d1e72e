"""The operations of the IR.

Those on integers have their mathematical meanings, with no width: NumPy's wrapping is a CONVERT of the exact
result. A bool may stand for an integer. Whoever emits a division, a shift or a load has checked its operands.
"""

import enum


class Op(enum.Enum):
    """The value is what the dump shows."""

    CONSTANT = "constant"  # `detail` is the value
    VARIABLE = "variable"
    LOAD = "load"  # of a Storage, at an index
    COPY = "copy"  # If `detail` is a range, the value is known to lie in it.
    CONVERT = "convert"  # as `astype` does it
    STORE = "stored"  # It raises at the site `detail` unless an attribute can hold the int.
    SELECT = "select"  # Only the side that is chosen is worked out.

    # Where an int could pass 128 bits, `detail` is the site at which that raises.
    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"
    POWER = "**"
    SHIFT_LEFT = "<<"
    AND = "&"
    OR = "|"
    XOR = "^"
    INVERT = "~"

    NEGATE = "negate"  # of a float
    DIVIDE = "/"  # of two floats or two integers, to a float
    FLOOR_DIVIDE = "//"
    MODULO = "%"
    SHIFT_RIGHT = ">>"
    ABSOLUTE = "abs"
    MINIMUM = "min"  # as Python's, which keeps the first unless the second is less
    MAXIMUM = "max"
    BIT_COUNT = "bit_count"  # These two take no negative number.
    BIT_LENGTH = "bit_length"
    FROM_FRONT = "from_front"  # of an index that is in range, and a length
    MATH = "math"  # `detail` names a function of floats
    DRAW = "draw"  # `detail` names a distribution. It moves the random stream on.

    ARENA = "arena"  # `detail` is a Service. It gives a word or a count, and may change the arena.

    # Numbers are compared by their exact values.
    EQUAL = "=="
    UNEQUAL = "!="
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="

    NOT = "not"
    BOTH = "and"  # These two work out their second operand only if they need it.
    EITHER = "or"

    __hash__ = object.__hash__  # An enum's own is written in Python, and every pass looks operations up.


# The low bits of these depend only on the low bits of their operands, but for a count or an exponent.
MODULAR = {Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.POWER, Op.SHIFT_LEFT, Op.AND, Op.OR, Op.XOR, Op.INVERT}

OPPOSITE = {Op.EQUAL: Op.UNEQUAL, Op.LESS: Op.AT_LEAST, Op.GREATER: Op.AT_MOST}
OPPOSITE |= {other: one for one, other in OPPOSITE.items()}
MIRRORED = {Op.LESS: Op.GREATER, Op.AT_MOST: Op.AT_LEAST, Op.EQUAL: Op.EQUAL, Op.UNEQUAL: Op.UNEQUAL}
MIRRORED |= {other: one for one, other in MIRRORED.items()}
COMPARISONS = set(OPPOSITE)
