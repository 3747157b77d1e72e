"""Every function, method and operator that compiled rules may use, and the forms in which it is tested.

docs/generate.py makes the reference's lists from this, and programs.py draws on it.

Forms stand a line each, or between " ; ". Statements come before a "=>". `F` is the function. For a method,
the first argument is the receiver, and for an operator, `F` is its symbol. `<kind shape>` is an argument that
depends on the game, as samples.py describes, and `<a|b>` is each of those constants. A form that starts with
"?" may be refused. Any other must compile, unless Python never gets a result that compiled rules could hold.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    names: str
    forms: str
    is_close: int = False  # the last bit is forgiven, so many times over
    has_any_zero: bool = False  # of 0.0 and -0.0, NumPy picks one by the processor's instructions
    stops: str = ""  # matches the message of an error that Python would not raise


UNARY = "F(<number>) ; F(<numpy any>) ; F(<python 5>)"
BINARY = """F(<number>, <number>) ; F(<numpy line>, <number>) ; F(<number>, <numpy 3x4>)
    F(<number 3x1>, <number 4>) ; F(<some 3x4>.T, <some>) ; ?F(<some 5>, <some 4>)"""
REDUCING = """F(<number any>) ; F(<numpy 3x4>, <0|1|-1|None>) ; F(<some 2x3x2>, axis=<0|1|2|np.int64(1)>)
    F(<some 3x4>.T) ; F(<some 0x3>, <0|1>) ; F(<some 3x4>, axis=<0|-1|None>, keepdims=True)
    ?F(<some 3x4>, <2|True|1.0>)"""
OVER_AXES = REDUCING + " ; F(<some 2x3x2>, <(0, 2)|(2, 1)|()>) ; ?F(<some 3x4>, (0, 0))"
IN_ORDER = """ ; F(<dense <7|8|9|17|128|129|300>>) ; F(<dense 300>[: <count>]) ; F(<dense 20>[: <count>])
    F(<dense 9x10>, <None|0|1>) ; F(<dense 9x10>.T, <None|0|1>) ; F(<dense 9x10>[::-1, 1:], <None|0|1>)
    F(<dense 9x10>.T * 3, <None|0|1>) ; F(<dense 9x1>, 0) ; F(<dense 3x9x4>, <(0, 1)|(1, 2)|(0, 2)|1>)
    F(<dense 9x10>[<index> :, : <count>]) ; F(<dense 9x10>.T.<copy()|astype(float)>)
    F(<dense 9x10>[:, [0, 3, 1, 2, 5, 4, 8, 7, 7]], <None|1>)"""
PRODUCTS = """F(<exact 4>, <exact 4>) ; F(<exact 3x4>, <exact 4>) ; F(<exact 3>, <exact 3x4>)
    F(<exact 3x4>, <exact 4x2>) ; F(<exact 2x3x2>, <exact 2x3>) ; F(<integer 4>, <same 4>)
    F(<exact 0>, <exact 0>) ; F(<exact ?>, <exact 5>) ; ?F(<exact 3x3>, <exact 2x3x2>)
    ?F(<exact 4>, <exact 1>) ; ?F(-2.5, <exact 4>) + 0"""
OPERANDS = """<number> F <number> ; <numpy line> F <number> ; <number> F <numpy 3x4>
    <numpy 3x1> F <number 4>
    <number> F <True|0|1|2|3|-1|-7|300|2**31|2**40|0.5|2.0|0.1|-0.0|np.int8(3)|np.float32(0.1)>
    <True|0|2|-7|300|2**40|0.1|np.uint8(3)|np.float32(0.1)> F <number> ; <small> F <small>"""
IN_PLACE = """a = <numpy 5> => a F= <number> => a ; a = <numpy 3x4> => b = a => a F= <numpy 4> => b
    a = b = <number> => a F= <number> => a, b"""
GROWING = """<number> F <numpy> ; <numpy> F <python> ; <number> F <count> ; ?<numpy line> F <count>
    <number> F <numpy 3x4> ; <numpy 3x1> F <number 4> ; <number> F <True|0|1|2|3|5|40|70|-1>
    <True|0|1|2|-1|-7|10|np.uint8(3)> F <count> ; <<int8 5>|<float32 ?>> F <count>
    ?a = <numpy 5> => a F= <count> => a"""
ITEMS = "<number line>"
SEQUENCES = "<<python line>|tuple(<python 5>)|<numpy line>|(e for e in <some 5>)|range(<small>)>"
NO_FLOAT = "this is a float on other paths"
A_NAN, NO_POWER = (
    "compiled rules cannot tell",
    "this power is a complex|an integer to the power|compiled rules cannot do",
)

PYTHON = {
    "Operators": [
        Entry("+ - * / // % & | ^", f"{OPERANDS} ; {IN_PLACE}"),
        Entry(">>", f"{OPERANDS} ; {IN_PLACE} ; <number> F <count>"),
        Entry("<<", GROWING),
        Entry(
            "**",
            GROWING + " ; <number> F <real> ; <real> F <python> ; <number any> F <0.5|2.0|-1.0|4|1.5>",
            is_close=True,
            stops=NO_POWER,
        ),
        Entry("@", "(<exact 3x4> F <exact 4x2>) ; <exact 4> F <exact 4> ; a = <exact 3x3> => a F= a => a"),
        Entry(
            "== != < <= > >=",
            OPERANDS + " ; <int 4> F <int 4> ; tuple(<small 2>) F tuple(<small <2|3>>) ; <small> F 2**70",
        ),
        Entry("- + ~ not", "F <number> ; F <numpy any>"),
        Entry("+", "<int line> F <int line> ; tuple(<float 2>) F (<int>,) ; a = <int ?> => a F= (1, 2) => a"),
        Entry("*", "<python 2> F <0|2|-1> ; 2 F tuple(<int 2>) ; ?<int 2> F <small>"),
        Entry(
            "in",
            """<number> F <number line> ; <number> F <(1, 2.5)|range(3)|range(-4, 9, 3)|{0: 1, 2: 3}|{1, 7}>
            <some> F <some 3x4> ; (<small>, 1) F [(0, 1), (2, 1)]""",
            stops=A_NAN,
        ),
    ],
    "Builtins": [
        Entry("abs", "F(<number>) ; F(<numpy any>)"),
        Entry("all any", f"F({SEQUENCES})"),
        Entry("bool", "F(<number>) ; F(<python line>) ; F(<numpy 1>) ; F() ; ?F(<some <0|5|?>>)"),
        Entry("int float", "F(<number>) ; F() ; ?F(<some 1>)"),
        Entry(
            "dict",
            """F({1: <number>}) ; F([(1, <int>), (0, <float>)]) ; F(zip((4, 2), <int 2>)) ; F()
            F(a=<int>)['a'] ; a = {1: <int>} => b = F(a) => a[1] = 0 => b""",
        ),
        Entry("divmod", "F(<number>, <number>) ; F(<numpy 5>, <number>)"),
        Entry(
            "enumerate",
            f"list(F({SEQUENCES})) ; list(F(<<int 2>|iter(<int 2>)>, <number>)) ; list(F(<int 2>, start=3))",
        ),
        Entry("filter", f"list(F(None, {SEQUENCES})) ; list(F(lambda e: e > 0, {ITEMS}))"),
        Entry(
            "set frozenset",
            """F(<integer line>) ; F() ; len(F(<real 5>)) ; F(F(<small 5>)) ; F((e, 1) for e in <small 5>)
            a = b = F(<small 2>) => a |= {9} => a, b ; F(<small 2>) | <set|frozenset>(<small 2>)
            ?list(F([8, 1, 16, 0])) ; ?list(F(<small 5>)) ; ?sum(F(<dense 5>))""",
            stops=f"{A_NAN}|compiled rules cannot follow the order of this set",
        ),
        Entry("getattr", "F(Point(<int>, <float>), <'x'|'y'>) ; F(<some 5>, <'size'|'x'>, <int>)"),
        Entry("hasattr", "F(<number <|5>>, <'shape'|'append'|'bit_length'|'x'>)"),
        Entry("setattr", "F(box, 'held', <small>) => box.held"),
        Entry(
            "isinstance",
            "F(<number>, <int|float|bool|np.integer|np.floating|(int, np.bool_)>) ; F(<some 5>, np.ndarray)",
        ),
        Entry("iter", f"list(F({SEQUENCES})) ; ?F(<int>)"),
        Entry("len", f"F({ITEMS}) ; F(<some 3x4>) ; F(range(<small>)) ; F({{1: <int>}}) ; ?F(<some>)"),
        Entry("list", f"F({SEQUENCES}) ; F() ; F(<some 3x4>) ; a = <int 5> => b = F(a) => a[0] = 1 => b"),
        Entry("tuple", "F(<number <5|0|1|3x4>>) ; F(e for e in <some 5>) ; F() ; ?F(<some ?>)"),
        Entry("map", f"list(F(abs, {SEQUENCES})) ; list(F(operator.sub, <small 5>, <some ?>))"),
        Entry(
            "max min",
            f"""F(<number>, <same>) ; F({SEQUENCES}) ; F(<real>, <same>, <same>) ; F(<number 5>, key=abs)
            F(<int ?>, default=<None|7>) ; F((<small>, <int>), (<small>, <int>)) ; F(set(<int 5>))
            F(<int 2>, key=None) ; ?F(<int>, <int>, default=0) ; ?F(<int>) ; ?F()""",
        ),
        Entry("max min", "F(<number>, <number>) ; F(<number>, <0|1>) ; F(<real>, 0.5)", stops=NO_FLOAT),
        Entry(
            "next",
            """F(iter(<number line>)) ; F((e for e in <int 5> if e > 2), <None|7>) ; F(zip(<int 2>, <int 2>))
            ?F(<some 5>) ; ?F(<int 5>) ; ?F(range(<small>))""",
        ),
        Entry(
            "pow",
            """F(<number>, <count>) ; F(<real>, <number>) ; F(base=<small>, exp=3) ; F(<int>, <int>, <small>)
            F(<int>, <count>, <int>) ; F(<small>, <huge>, mod=1_000_000_007) ; ?F(<number>, 2, 5)""",
            is_close=True,
            stops=NO_POWER,
        ),
        Entry(
            "range",
            """list(F(<small>)) ; list(F(<small>, <small>)) ; list(F(<small>, <small>, <small>))
            a = <integer> => list(F(a, int(a) + 3)) ; F(<integer>)[<index>] ; len(F(<int>, <int>, <int>))
            [e for _, e in zip(F(2), F(<int>, <int>, <int>))] ; ?F(<real>)[0]""",
        ),
        Entry(
            "reversed",
            f"""list(F({ITEMS})) ; list(F(range(<small>))) ; list(F({{1: <int>, 0: 2}}))
            ?list(F(iter(<int 2>)))""",
        ),
        Entry(
            "round",
            """F(<number>) ; F(<number>, <0|1|2|-1|-3|None|17|30>) ; F(<python>, <small>)
            F(<float>, ndigits=<count>) ; F(<decimal>, <1|2|3>) ; F(<real>, <small>) ; ?F(<some 5>)""",
        ),
        Entry("slice", "<some 5>[F(<index>, <index>)] ; <int 5>[F(<index>)] ; <int 5>[F(None, <index>, -1)]"),
        Entry(
            "sorted",
            f"""F({SEQUENCES}) ; F({ITEMS}, reverse=True) ; F(<number 5>, key=abs, reverse=<bool>)
            F(zip(<small 5>, <float 5>)) ; F(set(<int 5>))""",
            stops=A_NAN,
        ),
        Entry(
            "sum",
            f"""F({SEQUENCES}) ; F(e for e in <numpy 5>) ; F(<number 5>, <number>) ; F(<some 3x4>)
            F(<dense 17>) ; F(<dense 17>.tolist()) ; F([<float>, <small>, <float>, <float64>, <float>])
            F([<int 2>, <int 1>], start=[]) ; F(set(<small 5>))""",
        ),
        Entry("type", "F(<number <|5>>) ; F(<(<int>,)|{1: <int>}|{<int>}|frozenset(<int 2>)>)"),
        Entry(
            "zip",
            f"list(F({SEQUENCES}, <int 5>)) ; list(F(<int ?>, <some 4>, strict=True)) ; list(F(*<some 3x4>))",
        ),
    ],
    "Numbers": [
        Entry("number.bit_count number.bit_length", "F(<number>)"),
        Entry("number.is_integer", "F(<number>)"),
    ],
    "Lists and tuples": [
        Entry("list.append", "F((a := <python line>), <same>), a"),
        Entry("list.clear list.reverse", "F((a := <python line>)), a"),
        Entry("list.copy", "a = <python line> => b = F(a) => a.clear() => b"),
        Entry(
            "list.count list.index tuple.count tuple.index",
            "F(<python line>, <number>) ; F(tuple(<small 5>), <small>) ; F([(<small>, 1), (0, 1)], (0, 1))",
            stops=A_NAN,
        ),
        Entry("list.index", "F(<small 5>, <small>, <index>) ; F(<small ?>, <small>, -4, <index>)"),
        Entry(
            "list.extend",
            """F((a := <int line>), <<int line>|range(<small>)|iter(<int 2>)>), a ; F((a := <int 2>), a), a
            ?F((a := <int ?>), a), a""",
        ),
        Entry("list.insert", "F((a := <python line>), <<index>|<int>|<int8>|0|-1|9>, <same>), a"),
        Entry("list.pop", "F((a := <python line>)), a ; F((a := <int line>), <<integer>|0|-2>), a"),
        Entry("list.remove", "F((a := <python line>), <<same>|<small>>), a", stops=A_NAN),
        Entry(
            "list.sort",
            "F((a := <python line>)), a ; F((a := <small 5>), key=abs, reverse=<True|False>), a",
            stops=A_NAN,
        ),
    ],
    "Dicts": [
        Entry("dict.copy", "a = {1: <number>} => b = F(a) => a[1] = 0 => b"),
        Entry("dict.fromkeys", "dict.fromkeys((3, 1), <number>) ; dict.fromkeys(range(2))"),
        Entry(
            "dict.get",
            """F({0: <int>, 1: 5, 7: 2}, <number>) ; F({1: <float>}, <<small>|1|2>, 0.5)
            F({0: 3, 1: 4}, <number>)""",
        ),
        Entry(
            "dict.items dict.keys dict.values",
            """list(F({2: <number>, 0: <int>})) ; len(F({2: <int>})) ; <small> in F({2: <small>, 0: 1})
            a = {1: <int>} => b = F(a) => a[1] = 7 => list(b)
            ?a = {1: <int>} => b = F(a) => a[2] = 7 => list(b)
            ?F({1: <int>})[0] ; ?F({1: <small>}) == (1,)""",
        ),
        Entry(
            "dict.pop", "F((a := {1: <number>, 2: 0}), <1|3>), a ; F({1: <int>}, 3, 4) ; ?F({1: 2}, <small>)"
        ),
        Entry("dict.setdefault", "F((a := {1: <number>}), <1|2>, <int>), a ; F({1: <int>}, 2)"),
        Entry("dict.update", "F((a := {1: <int>}), <{1: <float>, 0: 2}|[(2, <int>)]>), a"),
    ],
    "Sets": [
        Entry("set.add set.discard set.remove", "F((a := set(<small line>)), <small>), a"),
        Entry("set.copy", "a = set(<small 5>) => b = F(a) => a.add(9) => b"),
        Entry(
            "set.difference set.intersection set.issubset set.union",
            "F(set(<small line>), <set(<small 5>)|<small 5>|iter(<small 5>)|{1, 2}>)",
        ),
        Entry(
            "set.difference set.intersection set.union",
            "F(set(<small 5>), <small 5>, <<small 5>|set(<int8 2>)>)",
        ),
        Entry("set.update", "F((a := set(<small line>)), <set(<small 2>)|<small ?>|<small 2>, (7,)>), a"),
        Entry(
            "| & - ^ == != < <= > >=",
            """set(<small <2|5>>) F <set(<small 2>)|{1, 2}|frozenset({0})|FROZEN> ; FROZEN F set(<small 2>)
            ?set(<small 2>) F <small 2>""",
        ),
        Entry("| & - ^", "a = b = set(<small 5>) => a F= set(<small 5>) => b"),
    ],
    "Deques": [
        Entry(
            "collections.deque",
            """F(<number line>) ; F(<int 5>, <0|2|None|-1>) ; F(<int 5>, maxlen=<small>) ; F(<int ?>)[<index>]
            <small> in F(<small 5>) ; F(<small 1>) == F(<small 1>) ; F(<int 5>, 3).maxlen
            ?F(<int 5>)[1:]""",
        ),
        Entry("deque.append deque.appendleft", "F((a := collections.deque(<int ?>, <None|0|3>)), <int>), a"),
        Entry(
            "deque.extend",
            """F((a := collections.deque(<int ?>, <None|3>)), <int line>), a
            ?F((a := collections.deque(<int ?>)), a), a""",
        ),
        Entry("deque.pop deque.popleft", "F((a := collections.deque(<python line>))), a"),
    ],
    "`math`": [
        Entry(
            """math.acos math.asin math.atan math.cbrt math.cos math.cosh math.exp math.exp2 math.expm1
            math.log math.log10 math.log1p math.log2 math.sin math.sinh math.tan math.tanh""",
            "F(<number>)",
            is_close=True,
        ),
        Entry(
            """math.ceil math.degrees math.fabs math.floor math.isfinite math.isinf math.isnan math.isqrt
            math.modf math.radians math.sqrt math.trunc""",
            "F(<number>)",
        ),
        Entry("math.atan2 math.hypot math.log math.pow", "F(<number>, <number>)", is_close=True),
        Entry("math.pow", "F(<number>, <2|0.5|-1|3>)", is_close=True),
        Entry("math.copysign math.fmod", "F(<number>, <number>)"),
        Entry(
            "math.log", "F(2 ** (<count> % 64), 2) ; F(10 ** (<count> % 19), 10) ; F(3 ** (<count> % 40), 3)"
        ),
        Entry("math.log2", "F(2 ** (<count> % 64))"),
        Entry("math.log10", "F(10 ** (<count> % 19))"),
        Entry("math.hypot", "F(*<number <1|3|5>>) ; F()", is_close=True),
        Entry("math.hypot", "F(*<small <2|3>>)"),
        Entry("math.dist", "F(<number 2>, <number 2>) ; F(<real <0|1|5|?>>, <real 5>)", is_close=True),
        Entry("math.comb", "F(<integer>, <small>) ; F(<count>, <count>) ; F(<small>, <number>)"),
        Entry("math.factorial", "F(<count>) ; F(<<int8>|<bool>|<bool_>|<float>>)"),
        Entry("math.gcd math.lcm", "F(<number>, <number>) ; F(*<small <0|1|5>>) ; F(<integer>)"),
        Entry("math.fsum", f"F({SEQUENCES}) ; F(<dense 17>) ; F([1.0, <small> * 2.0**-53, <small> * 1e-40])"),
        Entry("math.prod", f"F({SEQUENCES}) ; F(<small 5>, start=<number>)"),
        Entry(
            "math.isclose",
            """F(<number>, <number>) ; a = <real> => F(a, a * (1 + <small> * 3e-10))
            F(<real>, <real>, rel_tol=<float>) ; F(<real>, <small>, abs_tol=<float>)""",
        ),
    ],
    "`itertools`": [
        Entry(
            "itertools.accumulate",
            f"list(F({SEQUENCES})) ; list(F({ITEMS}, max)) ; list(F(<small line>, initial=<<small>|None>))",
        ),
        Entry("itertools.chain", f"list(F(<int line>, <int 2>)) ; list(F({SEQUENCES}))"),
        Entry("itertools.chain.from_iterable", "list(F(<some 3x4>)) ; list(F([<int ?>, <int 2>]))"),
        Entry(
            "itertools.combinations itertools.permutations",
            "list(F(<some 3>, <0|2|4|-1>)) ; list(F(<int 2>))",
        ),
        Entry(
            "itertools.count",
            "next(e for n, e in enumerate(F(<small>, <3|0.5>)) if n == 4) ; next(F(<number>))",
        ),
        Entry("itertools.pairwise", f"list(F({SEQUENCES}))"),
        Entry(
            "itertools.product",
            """list(F(<some line>, <int 2>)) ; list(F(<int 2>, repeat=<0|2|-1>))
            ?list(F(<int 2>, iter(<int 2>))) ; ?a = <int 2> => [a.reverse() or e for e in F(a, a)]""",
            stops=NO_FLOAT,
        ),
    ],
    "`operator`": [
        Entry(
            """operator.add operator.and_ operator.eq operator.floordiv operator.ge operator.gt operator.le
            operator.lt operator.mod operator.mul operator.ne operator.or_ operator.rshift operator.sub
            operator.truediv operator.xor""",
            "F(<some>, <python>) ; F(<some 5>, <some>)",
        ),
        Entry("operator.lshift operator.pow", "F(<<small>|<int8>|<int64 5>>, <count> % 9)"),
        Entry("operator.matmul", "F(<exact 3x4>, <exact 4>)"),
        Entry(
            "operator.abs operator.index operator.invert operator.neg operator.not_ operator.pos",
            "F(<number>)",
        ),
    ],
    "Others": [
        Entry(
            "copy.copy copy.deepcopy",
            """F(<number any>) ; F((<some 5>, <int>)) ; F(<some 3x4>.T).ravel() ; F({1: <some 5>})
            a = set(<small 2>) => b = F(a) => a.add(9) => b ; a = [<int 2>] => b = F(a) => a[0][0] = 1 => b
            ?a = collections.deque(<int 2>) => b = F(a) => a.pop() => b
            ?a = <int 2> => b = F([a, a]) => b[0][0] = 1 => b""",
        ),
        Entry("dataclasses.astuple", "F(Frozen(<number>, <some 5>)) ; F(Frozen(<int>, [Frozen(1, <int>)]))"),
        Entry("dataclasses.replace", "F(Frozen(<int>, <some 5>), x=<number>).x ; ?F(Point(<int>, 1), x=2)"),
        Entry("tuple._replace", "tuple(F(Point(<int>, <float>), y=<number>))"),
        Entry("functools.partial", "F(divmod, <some>)(<small>) ; F(max, key=abs)(<int 5>)"),
        Entry(
            "functools.reduce",
            f"F(operator.add, {SEQUENCES}) ; F(operator.<sub|xor>, <int line>, <int>)",
        ),
        Entry("typing.cast", "F(int, <number>)"),
        Entry(
            "Box.contains Discrete.contains MultiDiscrete.contains",
            "SPACE.contains(<number <|2|5>>) ; <some 2> in SPACE ; SPACE.contains(<small <|2>>)",
        ),
    ],
}

NUMPY = {
    "Attributes and methods": [
        Entry("array.T array.dtype array.ndim array.shape array.size", "<numpy any>.NAME"),
        Entry("number.dtype number.ndim number.shape number.size", "<number>.NAME"),
        Entry("np.ndim np.shape np.size", "F(<number any>)"),
        Entry("np.result_type", "F(<number>, <numpy <|5>>) ; F(<some 5>, <np.int8|float>)"),
        Entry(
            "array.flat",
            """<some 3x4>.flat[<index>] ; list(<some 3x4>.flat) ; ?<some 3x4>.T.flat[1]
            ?<some 3x4>.flat[1:3]""",
        ),
        Entry("array.fill", "F((a := <numpy <5|3x4|?>>), <number>), a ; ?F((a := <some 5>), <some 5>), a"),
        Entry("array.flatten", "F(<some <5|0|2x3x2>>) ; F(<some 3x4>.T, <'C'|'F'|'K'>)"),
        Entry("array.item number.item", "F(<numpy <|1|1x1>>) ; ?F(<some 5>) ; ?F(<python>)"),
        Entry("array.tolist number.tolist", "F(<numpy any>)"),
    ],
    "Making": [
        Entry(
            "np.arange",
            """F(<small>) ; F(<small>, 5) ; F(<small>, <small>, <2|-1|<small>>)
            F(<small>, dtype=<int|float|np.uint8|np.float32>)
            F(<integer> % 5) ; F(<int8> % 5, <uint8> % 9) ; F(<count>, 131, 9, dtype=<np.int8|np.uint8>)
            ?F(<small> / 2) ; ?F(<small>, dtype=bool)""",
        ),
        Entry(
            "np.array np.asanyarray np.asarray",
            """F(<number any>) ; F(<number <|5>>, <dtype>) ; F([<number>, <number>]) ; F(<some 3x4>.T).ravel()
            F([<some 2>, <some 2>], dtype=<None|float>) ; ?F(range(<small>)) ; F(<float64 5>, np.float32)
            F(<some 5>, <None|np.float32>, copy=<True|False|None>) ; ?F([<some 2>, <some 5>])""",
        ),
        Entry(
            "np.astype array.astype number.astype",
            """F(<numpy <|5>>, <dtype>) ; F(<some line>, <np.int8|float>, copy=False)
            F(<some 3x4>.T, bool).ravel()""",
        ),
        Entry(
            "np.copy array.copy number.copy", "F(<number any>) ; a = F(<some 3x4>.T) => a.ravel()[1] = 1 => a"
        ),
        Entry("np.empty", "F(<3|(2, 0)|<small>>, <dtype>).shape ; F(2).dtype"),
        Entry("np.empty_like", "F(<number any>).shape ; F(<number 2>).dtype"),
        Entry(
            "np.full",
            """F(<3|(2, 2)|()|<small>>, <number>) ; F(2, <number>, <dtype>) ; F((2, 4), <number 4>)
            F([1, <small>], fill_value=1.5, dtype=int)""",
        ),
        Entry("np.full_like", "F(<numpy <|2|?>>, <number>) ; F(<python 2>, <some>, <None|float>)"),
        Entry("np.ones np.zeros", "F(<3|(2, 0)|()|[2, 2]|<small>|(2, <small>)>) ; F(<small>, dtype=<dtype>)"),
        Entry(
            "np.ones_like np.zeros_like",
            "F(<number any>) ; F(<some 2>, <dtype>) ; a = F(<some 3x4>.T) => a.ravel()[1] = 5 => a",
        ),
        Entry(
            "np.linspace",
            """F(<number>, <number>, 4) ; F(<real>, 2, <0|1|2|7|<small>>, <True|False>)
            F(<real>, <real>, num=3, dtype=<np.float32|float>) ; F(<decimal>, 1)""",
        ),
        Entry(
            "np.meshgrid",
            """F(<some 2>, <number <|3>>) ; F(<some 2>, <int 3>, <some 2>, indexing=<'ij'|'xy'|'x'>)
            F(<some 2>)""",
        ),
        Entry(
            """np.bool_ np.float32 np.float64 np.int8 np.int16 np.int32 np.int64 np.uint8 np.uint16 np.uint32
            np.uint64""",
            "F(<number>) ; F(<number 2>)",
        ),
    ],
    "Layout": [
        Entry(
            "np.atleast_1d np.atleast_2d np.flip np.fliplr np.flipud", "F(<some fixed>) ; F(<python <|5>>)"
        ),
        Entry("np.flip", "F(<some 2x3x2>, <0|-1|(0, 1)>)"),
        Entry(
            "np.broadcast_to",
            "F(<some <|4|3x1>>, (3, 4)) ; ?F(<some 5>, 4) ; ?a = F(<some 4>, (2, 4)) => a[0, 0] = 1 => a",
        ),
        Entry(
            "np.diag np.tril np.triu", "F(<some <3|3x4|0>>) ; F(<some <2|3x4>>, <1|-1|5>) ; F(<python 3x3>)"
        ),
        Entry(
            "np.diagonal array.diagonal",
            "F(<some 3x4>, <0|1|-2|5>) ; F(<some 2x3x2>, 0, 1, 2) ; ?a = F(<some 3x4>) => a[0] = 1 => a",
        ),
        Entry("np.expand_dims", "F(<some fixed>, <0|-1|(0, 1)>)"),
        Entry(
            "np.moveaxis np.swapaxes array.swapaxes", "F(<some 2x3x2>, <0|1>, <-1|1>) ; ?F(<some 5>, 0, 1)"
        ),
        Entry(
            "np.pad",
            """F(<some <5|3x4|0>>, <1|(0, 2)>) ; F(<number 2>, 1, constant_values=<number>)
            F(<some <5|3x4>>, 2, <'edge'|'wrap'|'reflect'|'symmetric'>) ; ?F(<some 5>, 1, <'mean'|'empty '>)
            ?F(<some 5>, 1, 'edge', constant_values=1) ; a = F(<some 3x4>.T, 1) => a.ravel()[1] = 1 => a""",
        ),
        Entry("number.flatten number.ravel number.squeeze", "F(<numpy>) ; F(np.array(<number>))"),
        Entry("number.reshape", "F(<<numpy>|np.array(<some>)>, <1|-1|()|(1, 1)>)"),
        Entry("np.ravel array.ravel", "F(<some fixed>) ; F(<some 3x4><.T|[:, ::2]|[::-1]>, <'C'|'F'|'K'>)"),
        Entry(
            "np.repeat array.repeat",
            "F(<some fixed>, <0|2>) ; F(<some 3x4>, [1, 0, 2], 0) ; ?F(<some 2>, <small>)",
        ),
        Entry(
            "np.reshape array.reshape",
            """F(<some 3x4><|.T|[::-1]>, <-1|(2, 6)|(2, -1, 2)>) ; F(<some 1>, ()) * 1 ; ?F(<some 5>, (2, 2))
            F(<some 3x4>, (4, 3), order='F') ; F(<some 3x4>.T + 1, -1)""",
        ),
        Entry(
            "np.roll",
            """F(<some fixed>, <small>) ; F(<some 5>, <integer>)
            F(<some 3x4>, <small>, <0|-1|(0, 1)|(1, 1)>)
            F(<some 3x4>, (<small>, 1), <(0, 1)|1|None>)
            a = F(<some 3x4>.T, 1, 0) => a.ravel()[1] = 1 => a""",
        ),
        Entry(
            "np.rot90",
            "F(<some 3x4>, <1|2|-1|4>) ; F(<some 3x3>, <small>).copy() ; F(<some 2x3x2>, axes=(1, 2))",
        ),
        Entry("np.lib.stride_tricks.sliding_window_view", "F(<some 5>, <1|3>) ; F(<some 3x4>, (2, 2))"),
        Entry("np.squeeze array.squeeze", "F(<some <3x1|5>>) ; F(<some <1|1x1>>) * 1 ; F(<some 3x1>, <1|0>)"),
        Entry("np.tile", "F(<some <|2|3x1>>, <2|(2, 1)|0>)"),
        Entry("np.transpose array.transpose", "F(<some fixed>) ; F(<some 2x3x2>, (1, 0, 2))"),
    ],
    "Joining and splitting": [
        Entry("np.append", "F(<number <|2|0>>, <number <|2>>) ; F(<some 3x4>, <some 3x1>, axis=<1|None>)"),
        Entry("np.array_split np.hsplit np.split np.vsplit", "F(<some <4|3x4>>, <2|3|[1, 2]>)"),
        Entry(
            "np.column_stack np.concatenate np.dstack np.hstack np.stack np.vstack",
            """F((<number 2>, <number 2>)) ; F([<some 3x4>, <some 3x4>]) ; F(<some 3x4>)
            F((<some>, <python>))
            F([<int8 2>, <uint8 2>, <float32 2>])
            a = F([<some 3x4>.T, <some 3x4>.T]) => a.ravel()[1] = 1 => a""",
        ),
        Entry(
            "np.concatenate np.stack",
            "F((<some 3x4>, <some 3x4>), <1|-1|None>) ; F((<some 2>, <some 2>), dtype=<dtype>)",
        ),
        Entry(
            "np.delete",
            """F(<some <5|3x4>>, <1|[0, 2]|slice(2)|<index>>) ; F(<some 3x4>, <<index>|-1>, <0|1>)
            F(<int 5>, <integer>)""",
        ),
        Entry(
            "np.insert",
            """F(<numpy 5>, <index>, <number>) ; F(<some <0|3x4>>, <0|<index>>, <same 2>)
            F(<some 3x4>, <index>, <same <|4|2x4>>, 0) ; ?F(<some 5>, [1, 2], 0)""",
        ),
    ],
    "Indices": [
        Entry(
            "np.argwhere np.flatnonzero np.nonzero array.nonzero np.where",
            "F(<number <5|0|1|?|3x4>>) ; ?F(<some>)",
        ),
        Entry("np.ndenumerate", "[(*at, e) for at, e in F(<some <5|0|?|3x4>>)] ; list(F(<some>))"),
        Entry("np.ndindex", "list(F(<2|(2, 3)|2, 0|()>)) ; list(F(<small>, 2))"),
        Entry(
            "np.ravel_multi_index",
            """F((<number>, <index>), (30, 40)) ; F((<small 2>, <index>), (7, 7))
            F(<int8 2> % 100, (100, 100))""",
        ),
        Entry("np.unravel_index", "F(<number>, (30, 40)) ; F(<<small 2>|<int8 2> % 6>, <(2, 3)|7|[7, 1]>)"),
        Entry(
            "np.select",
            "F([<bool_ 5>, <bool_ 5>], [<number 5>, <number>]) ; F([<some 5>], [<some 5>], default=<number>)",
        ),
        Entry(
            "np.take array.take",
            """F(<some <5|0|3x4>>, <<index>|<small 2>>) ; F(<some 5>, <integer>)
            F(<some 3x4>, <index>, <0|-1>)
            F(<some 5>, <integer <|2>>, mode=<'clip'|'other'>) ; F(<some 3x4>, [1, 0], axis=1)
            F(<some 5>, <<small <|2>>|<int8 <|2>>|<uint8>>, mode='wrap')""",
        ),
        Entry(
            "np.where",
            """F(<number <|5>>, <number>, <number>) ; F(<bool_ 3x1>, <number 4>, <number>)
            F(<bool_ ?>, <some>, <0|1.5|300>) ; ?F(<bool_ 5>, 1)""",
        ),
    ],
    "Writing": [
        Entry(
            "np.add.at",
            """F((a := <numpy 5>), <small 4>, <some <|4>>), a ; F((a := <some 3x4>), ([0, 0], <index>), 1), a
            F((a := <some 5>), [0, 1, 1], <python>), a ; F((a := <some 3x4>), [0, 0], a[0]), a""",
        ),
        Entry(
            "np.copyto",
            "F((a := <numpy 5>), <number <|5>>), a ; F((a := <some 5>), <some <|5>>, where=<some <|5>>), a",
        ),
        Entry(
            "np.fill_diagonal",
            "F((a := <some <3x4|4x2|2x2x2|2x3x2|5>>), <some <|2>>), a ; F((a := <numpy 3x3>), <python>), a",
        ),
        Entry(
            "[]",
            """a = <numpy 5> => a[<index>] = <number> => a ; a = <numpy 5> => a[<index> :] = <number> => a
            a = <numpy 5> => a[:] = <number 5> => a ; a = <some 5> => a[<bool_ 5>] = <number> => a
            a = <some 5> => a[<small 2>] = <number> => a
            <number line>[<<small>|<int>|<huge>|<int8>|<uint64> % 9|<float>>]
            ?<number line>[<<bool>|<bool_>>]
            <some 3x4>[<integer 2>, <index>] ; <some line>[<integer> : <integer>]""",
            stops="index .* or beyond is out of range",  # NumPy has an OverflowError for one from 2^63 on.
        ),
    ],
    "Arithmetic": [
        Entry("np.abs np.ceil np.fabs np.floor np.negative np.rint np.sign np.square np.trunc", UNARY),
        Entry(
            "np.add np.copysign np.divide np.divmod np.floor_divide np.fmod np.mod np.multiply np.subtract",
            BINARY,
        ),
        Entry("np.maximum np.minimum", BINARY, has_any_zero=True),
        Entry("np.power", BINARY + " ; F(<number <|5>>, <2|3|0.5|-1|0>)", is_close=True),
        Entry(
            "np.clip array.clip number.clip",
            """F(<number <|5>>, <number>, <number>) ; F(<numpy line>, <-1|0.5|None|-300>, <1|300|None>)
            F(<some 3x4>, <some 4>, <some 3x1>) ; F(<some 5>, <min|max>=<python>)""",
            has_any_zero=True,
        ),
        Entry(
            "np.interp",
            """F(<number <|5>>, [-1, 0.1, 7], [3, 1e3, 0.3]) ; F(<real>, np.sort(<decimal 5>), <number 5>)
            F(<real 5>, [0, 1], <real 2>, <number>, right=<some>) ; F(<real>, [1], [2])
            ?F(<real>, [1, 2], [2])
            F(<small>, np.sort(<small 5>), <real 5>)""",
        ),
        Entry("np.nan_to_num", UNARY + " ; F(<real <|5>>, nan=<small>, posinf=<real>, neginf=-0.1)"),
        Entry(
            "np.around np.round array.round number.round",
            "F(<number any>) ; F(<number <|5>>, <1|3|-1|-2|25>) ; F(<decimal 5>, decimals=<<small>|2>)",
        ),
    ],
    "Analysis": [
        Entry(
            """np.arccos np.arcsin np.arctan np.cbrt np.cos np.cosh np.exp np.exp2 np.expm1 np.log np.log10
            np.log1p np.log2 np.sin np.sinh np.tan np.tanh""",
            UNARY,
            is_close=True,
        ),
        Entry("np.deg2rad np.degrees np.rad2deg np.radians np.sqrt", UNARY),
        Entry("np.arctan2 np.hypot", BINARY, is_close=True),
        # Near a result of 0, the last bit of a logarithm would be many of the sum's.
        Entry("np.logaddexp", "F(abs(<number <|5>>), <number <|5>>)", is_close=True),
    ],
    "Logic and bits": [
        Entry("np.bitwise_count np.invert np.logical_not", UNARY),
        Entry(
            """np.bitwise_and np.bitwise_or np.bitwise_xor np.left_shift np.logical_and np.logical_or
            np.logical_xor np.right_shift""",
            BINARY,
        ),
    ],
    "Comparing": [
        Entry("np.isfinite np.isinf np.isnan", UNARY),
        Entry("np.equal np.greater np.greater_equal np.less np.less_equal np.not_equal", BINARY),
        Entry(
            "np.allclose np.isclose",
            BINARY
            + " ; a = <real 5> => F(a, a * (1 + <small> * 4e-6)) ; F(<real 5>, <real>, <real>, atol=<float>)",
        ),
        Entry(
            "np.array_equal np.array_equiv",
            "F(<number <|1|?>>, <number <|1|2>>) ; F(<some 3x4>, <some <4|3x4>>)",
        ),
        Entry(
            "np.isin", "F(<number <|5>>, <number <|5|0>>) ; F(<some 3x4>, <(1, 0.1)|range(3)>, invert=True)"
        ),
    ],
    "Reducing": [
        Entry("np.all array.all number.all np.any array.any number.any np.count_nonzero", OVER_AXES),
        Entry("np.argmax array.argmax np.argmin array.argmin", REDUCING),
        Entry("np.amax np.max array.max np.amin np.min array.min np.ptp", OVER_AXES, has_any_zero=True),
        Entry("np.median", "F(<number any>) ; F(<some <3x4|2x3x2|0x3>>, <0|1|-1>)", has_any_zero=True),
        Entry(
            "np.sum array.sum number.sum np.mean array.mean np.prod array.prod",
            OVER_AXES
            + IN_ORDER
            + " ; F(<integer 5>, dtype=<dtype>) ; F(<dense 17>, None, <int|float|np.float32>)",
        ),
        Entry(
            "np.std array.std np.var array.var",
            OVER_AXES + IN_ORDER + " ; F(<some line>, ddof=<1|7|<small>>)",
        ),
        Entry(
            "np.average",
            OVER_AXES + " ; F(<number 5>, weights=<number 5>) ; F(<some 3x4>, <0|1|None>, <some <3|4|3x4>>)",
        ),
        Entry("np.trace array.trace", "F(<numpy <3x4|2x3x2>>) ; F(<some 3x4>, <1|-1|5>) ; F(<dense 9x10>)"),
    ],
    "Running": [
        Entry(
            "np.cumprod array.cumprod np.cumsum array.cumsum np.maximum.accumulate np.minimum.accumulate",
            """F(<number any>) ; F(<some <5|3x4>>, <0|1|-1>) ; F(<some 2x3x2>, axis=1)
            F(<some 5>, dtype=<dtype>)""",
            has_any_zero=True,
        ),
        Entry("np.diff", "F(<number any>) ; F(<some 3x4>, axis=0) ; F(<some 5>, <0|2|-1>)"),
    ],
    "Sorting": [
        Entry(
            "np.argsort array.argsort",
            """F(<number any>, kind='stable') ; F(<some 3x4>, <0|None>, stable=True)
            F(np.unique(<dense 17>)[::-1])
            ?F(<some 5>, kind='x')""",
        ),
        Entry(
            "np.sort", "F(<number any>) ; F(<some 3x4>, <0|None>, <'stable'|'heapsort'>)", has_any_zero=True
        ),
        Entry(
            "array.sort",
            "F((a := <numpy <5|0|?|3x4>>)), a ; F((a := <some 3x4>), <0|None>), a",
            has_any_zero=True,
        ),
        Entry("np.unique", "F(<number any>)", has_any_zero=True),
        Entry(
            "np.bincount",
            """F(<numpy line> % 9, minlength=8) ; F(<<small line>|<int8 5>>, minlength=8)
            F(np.abs(<small 5>), <number <5|4>>, 7) ; ?F(<small 5>)
            F(<integer 5>[:0], minlength=2)""",
            stops="compiled rules count",
        ),
        Entry(
            "np.digitize",
            "F(<number <|5>>, <[-1, 0.1, 7]|[7, 2, 2, -1]|[1]>, <False|True>) ; F(<small>, <some <3|0>>)",
            stops="the bins must rise or fall throughout, and compiled rules take no NaN",
        ),
        Entry(
            "np.searchsorted array.searchsorted",
            """F(np.sort(<numpy line>), <number <|2>>)
            F(np.sort(<some 5>), <some 3x4>, <'left'|'right'|'x'>)""",
        ),
    ],
    "Linear algebra": [
        Entry("np.cross", "F(<number 3>, <number 3>) ; F(<some 3x3>, <same 3>) ; ?F(<some 2>, <some 2>)"),
        Entry("np.dot array.dot np.matmul", PRODUCTS),
        Entry(
            "np.dot",
            "F(<integer>, <integer <|2>>) ; F(<dense>, <dense <|2>>) ; F(<decimal>, <dense 2>)",
            has_any_zero=True,
        ),
        Entry(
            "np.linalg.norm",
            """F(<number any>) ; F(<number line>, <1|2|0|np.inf|-np.inf|3|-1>) ; ?F(<some 3x4>, <1|2|'fro'>)
            F(<some 3x4>, keepdims=True)""",
            is_close=True,
        ),
        Entry("np.linalg.norm", "F(<<some 3x4>|<dense 9x10>>, <None|1>, <0|1>, <False|True>)"),
        Entry("np.outer", "F(<number <|2>>, <number <2|0|3x1>>)"),
    ],
}

# The numbers are not NumPy's, so only types, shapes and exceptions are compared. test_random.py has the rest.
SIZES = "<None|2|(2, 3)|0|()>"
RANDOM = {
    "Random": [
        Entry("random.binomial", f"F(<small>, <float>) ; F(<small <|2>>, 0.3, {SIZES})"),
        Entry(
            "random.choice",
            f"""F(<small>) ; F(<number <5|?|3x4>>) ; F(<5|<some 5>>, {SIZES}, <True|False>)
            F(2, {SIZES}, p=[0.25, 0.75]) ; F(2, p=<<float 2>|[0.5, 0.5001 + 0 * <small>]>) ; F(<int8>)""",
        ),
        Entry("random.exponential", f"F(<number>) ; F(<small <|2>>, {SIZES})"),
        Entry(
            "random.poisson", f"F(<small>) ; F(<small <|2>>, {SIZES}) ; F(<float>)", stops="compiled rules"
        ),
        Entry("random.geometric", f"F(<small> / 4) ; F(0.3, {SIZES})"),
        Entry(
            "random.gumbel random.laplace random.lognormal random.normal random.uniform",
            f"F(<number>, <number>) ; F(<some <|2>>, 9, {SIZES}) ; F()",
            stops="high must not be below low",  # Of several faults, NumPy may name another first.
        ),
        Entry(
            "random.integers",
            f"""F(<number>) ; F(<integer>, <integer>) ; F(<small>, 5, {SIZES})
            F(<small 2>, 5, <None|2|(3, 2)>) ; F(<integer>, dtype=<dtype>, endpoint=<False|True>)""",
        ),
        Entry("random.permutation", "F(<small>) ; F(<number <5|?|3x4>>)"),
        Entry(
            "random.random random.standard_exponential random.standard_normal",
            f"F({SIZES}) ; F({SIZES}, np.float32)",
        ),
        Entry("random.shuffle", "F((a := <<number <5|0|?>>|<numpy 3x4>>)), a ; ?F((a := <python 3x4>)), a"),
    ]
}
