"""The intermediate representation: what is left of the rules once all constants have been worked out."""

from vecsim.translator.ir.code import (
    Assign,
    Block,
    Body,
    Break,
    Call,
    Check,
    Continue,
    Declare,
    Exit,
    Function,
    If,
    Jump,
    Label,
    Loop,
    Return,
    Spend,
    Statement,
    Store,
    bodies,
    everything,
    functions,
    is_unreachable_after,
    recursions,
    replaced,
    statements,
    substitute,
)
from vecsim.translator.ir.expressions import (
    Home,
    Leaf,
    Scalar,
    Storage,
    Variable,
    apply,
    bare,
    leaves,
    literal,
    negation,
    parts,
)
from vecsim.translator.ir.operations import Op
from vecsim.translator.types.numbers import (
    BOOL,
    BOOL_,
    FLOAT,
    FLOAT32,
    FLOAT64,
    INT,
    INT32,
    INT64,
    UINT64,
    Type,
)

__all__ = [
    "BOOL", "BOOL_", "FLOAT", "FLOAT32", "FLOAT64", "INT", "INT32", "INT64", "UINT64", "Assign", "Block",
    "Body", "Break", "Call", "Check", "Continue", "Declare", "Exit", "Function", "Home", "If", "Jump",
    "Label", "Leaf", "Loop", "Op", "Return", "Scalar", "Spend", "Statement", "Storage", "Store", "Type",
    "Variable", "apply", "bare", "bodies", "everything", "functions", "is_unreachable_after", "leaves",
    "literal", "negation", "parts", "recursions", "replaced", "statements", "substitute",
]  # fmt: skip
