"""Seeded random programs, as bodies for both_ways.py.

A name keeps one type, which says what may replace a `<symbol>` of the grammar, but `z` may be any number.
T and U are NumPy's integer types and E is one of its floats: each program picks its own. A statement may also
be any form of the library's table.
"""

import functools
import random
import re
import textwrap

from python.library import forms, judge, samples

_TYPES = [f"np.{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]

# Alternatives stand a line each or between " ; ". Those before "||" are the ones that end a recursion.
_GRAMMAR = {
    "n": "0 ; 1 ; 2 ; 3 ; 5 ; 7",
    "edge": """-1 ; -3 ; 8 ; 31 ; 100 ; 127 ; 128 ; 255 ; 256 ; -128 ; 32767 ; 65536 ; 2147483647
        -2147483648 ; 2147483648 ; 25_000_000 ; 1_000_000_007 ; (2**40 + 1) ; (2**53 + 1) ; (10**18)
        (2**63 - 1) ; (-(2**63))""",
    "op": "+ ; - ; * ; & ; | ; ^ ; + ; -",
    "div": "// ; %",
    "shift": "<< ; >>",
    "cmp": "== ; != ; < ; <= ; > ; >=",
    "I": "i ; j ; k ; self.n",
    "F": "x ; y ; self.x",
    "Z": "z ; self.z",
    "H": "h ; self.h",
    "R": "reals ; self.reals",
    "P": "p ; q ; self.p",
    "V": "v ; w ; self.v ; self.w",
    "M": "m ; self.m",
    "S": "s ; self.s",
    "G": "g ; self.g",
    "O": "o ; self.o",
    "Q": "pair ; self.pair",
    "int": """a ; b ; c ; <I> ; <I> ; <n> ; <n> || <edge> ; (<int> <op> <int>) ; (<int> <op> <int>) ; (-<int>)
        (<int> <div> <divisor>) ; (<int> <shift> (<int> & 7)) ; (~<int>) ; abs(<int>) ; ((<int> % 4) ** <n>)
        min(<int>, <int>) ; max(<int>, <int>, <int>) ; (<int> if <bool> else <int>) ; (<int> or <int>)
        (<int> and <int>) ; int(<t> % 101) ; int(<u> >> <n> & 63) ; int(<float>) ; round(<float>)
        (<bool> + <bool>) ; <S>[<at4>] ; <G>[<at2>][<at3>] ; <Q>[<at2>] ; (4, -1, 9, 2, 2, 6)[<at6>]
        len(grown) ; sum(grown) ; (grown[<int> % len(grown)] if grown else 0) ; (<O> or <n>) ; sum(<seq>)
        (<n> if o is None else o) ; max(<seq>) ; helper(<int>, <int>) ; self.bump(<int>) ; len(<part>)
        int(<vec>.argmax()) ; int(np.argmin(<mat>)) ; int(np.count_nonzero(<mask>)) ; int(<mask>.sum())
        int(<part>.sum() % 97) ; sum(e * <n> for e in <seq> if e <cmp> <int>)
        divmod(<int>, <divisor>)[<at2>]
        (<int>).bit_count() ; (<int>).bit_length() ; <seq>.count(<int>) ; math.floor(<float>)
        {0: 5, 1: -2, 4: 7}.get(<int>, <n>) ; (<int> * <edge>) ; (<int> * <edge> <div> <divisor>) ; int(<t>)
        (<int> << (<int> % 70)) ; (<int> * <edge> * <edge> & 0xFFFFFFFFFFFF) ; (<int> % <edge>) ; int(<u>)
        (<int> >> (<int> & 127)) ; int(<reals>.argmax())""",
    "divisor": "2 ; 3 ; 4 ; -3 ; 7 || (<int> | 1) ; (<int> % 5 + 1) ; (<int> | 1) ; <int>",
    "arithmetic": "+ ; - ; * ; / ; + ; - ; * ; // ; %",
    "fraction": "0.5 ; -1.25 ; 3.0 ; 0.1 ; 0.02 ; -7.3 ; 1e6 || 1e-9 ; 1e300 ; -0.0 ; 16777217.0 ; math.inf",
    "float": """<F> ; <F> ; <fraction> || (<float> <arithmetic> <float>) ; (<float> <arithmetic> <fraction>)
        (<float> <arithmetic> <int>) ; (<int> <arithmetic> <fraction>) ; (<int> / <divisor>) ; abs(<float>)
        (-<float>) ; float(<int>) ; min(<float>, <float>) ; (<float> if <bool> else <float>) ; float(<h>)
        float((<vec> % 8 * 0.1).sum()) ; float(np.clip(<float>, -2, 2.5)) ; math.sqrt(abs(<float>))
        round(<float>, <n>) ; float(<number>) ; sum(e * 0.1 for e in <seq>) ; math.fsum(<reals>)""",
    "h": """<H> ; E(<fraction>) || (<h> <arithmetic> <h>) ; (<h> <arithmetic> <float>) ; (-<h>)
        E(<number>)
        (<int> <arithmetic> <h>) ; <reals>[<at6>] ; <reals>.sum() ; <reals>.mean() ; np.std(<reals>)
        np.sqrt(abs(<h>)) ; np.floor(<h>) ; max(<h>, <h>) ; <R>[<end>:].sum() ; np.round(<h>, <n>)""",
    "reals": """<R> || (<reals> <arithmetic> <reals>) ; (<reals> <arithmetic> <float>) ; (<h> * <reals>)
        <reals>[::-1] ; np.cumsum(<reals>) ; np.where(<reals> <cmp> <float>, <reals>, <fraction>)
        np.append(<vec>, <row>).astype(E) ; np.linspace(<h>, <float>, 10) ; np.roll(<reals>, <int>)""",
    "number": """<Z> ; <Z> ; <I> ; <F> ; <H> ; t ; <n> ; <fraction> || <int> ; <float> ; <h> ; <t> ; <u>
        <bool> ; (<number> <arithmetic> <number>) ; (<number> <arithmetic> <number>)
        max(<number>, <number>)
        (<number> if <bool> else <number>) ; abs(<number>) ; np.float32(<float>) ; np.float64(<int>)""",
    "bool": """<P> ; (<I> <cmp> <n>) ; (a <cmp> b) ; (c % 2 == 0) || (<int> <cmp> <int>) ; (<int> <cmp> <int>)
        (<int> <cmp> <int> <cmp> <int>) ; (<float> <cmp> <float>) ; (not <bool>) ; (<bool> and <bool>)
        (<bool> or <bool>) ; (<bool> ^ <bool>) ; bool(<t> <cmp> <u>) ; bool(<t> <cmp> <int>) ; (<O> is None)
        (<O> == <int>) ; (<int> in <seq>) ; (<int> not in grown) ; (<int> in (1, 2, 5)) ; (<Q> <cmp> <pair>)
        bool(<mask>.any()) ; bool(np.all(<mask>)) ; np.array_equal(<vec>, <vec>) ; (<seq> == <seq>)
        any(e <cmp> <int> for e in <seq>) ; (<int> in range(<n>, 9, 2)) ; True ; (<int> <cmp> <float>)
        bool(<number> <cmp> <number>) ; isinstance(<number>, float)""",
    "t": """t ; self.t ; T(<n>) || (<t> <op> <t>) ; (<t> <op> <t>) ; (<t> <op> (<int> & 63))
        (<t> <op> <int>)
        (<t> <div> (<t> | 1)) ; (<t> <shift> (<int> & 127)) ; (~<t>) ; (-<t>) ; abs(<t>) ; (<t> ** <n>)
        <u>.astype(T) ; np.int64(<int>).astype(T) ; <vec>[<at6>] ; <V>[<at6>] ; <M>[<at3>, <at4>]
        <vec>.max()
        <mat>[<at3>][<at4>] ; <mat>.min() ; min(<t>, <t>) ; (<t> if <bool> else <t>) ; (<vec> @ <vec>)
        <part>.sum().astype(T) ; (<t> <op> <bool>)""",
    "u": """u ; U(<n>) || (<u> <op> <u>) ; <t>.astype(U) ; (<u> <div> (<u> | 1)) ; (~<u>) ; (<u> <shift> <n>)
        np.int64(<edge>).astype(U) ; np.maximum(<u>, <u>)""",
    "end": "<n> ; -<n> ; <I> ; a || <int> ; <int> % 7",
    "part": """<V>[<end>:<end>] ; <V>[<end>:] ; <V>[:<end>] || <V>[<end>:<end>:2] ; <V>[<end>:<end>:-1]
        <V>[<end>::-2] ; <V>[i - 1 : i + 2] ; <vec>[<mask>] ; <M>[<end>:<end>, <at4>] ; <part>[<end>:]
        <M>[j : j + 2, <end>:] ; (<part> + <t>)""",
    "vec": """<V> || <V>.copy() ; <vec>[::-1] ; (<vec> <op> <vec>) ; (<vec> <op> <t>)
        (<vec> <div> 3) ; (~<vec>)
        np.where(<mask>, <vec>, <vec>) ; np.roll(<vec>, <int>) ; np.full(6, <t>) ; np.zeros(6, T)
        np.arange(6, dtype=T) ; <mat>.ravel()[3:9] ; np.concatenate((<row>, <vec>[:2])) ; np.sort(<vec>)
        <vec>[<vec> % 6] ; np.minimum(<vec>, <t>) ; (<vec> if <bool> else <vec>) ; np.cumsum(<vec>).astype(T)
        np.array([<t>, <t>, <t>, t, t, t]) ; <mat>[:2, 1:].flatten()""",
    "row": """<M>[<at3>] ; <V>[1:5] ; <V>[2:] || <mat>[<at3>] ; <V>[i % 3 : i % 3 + 4] ; <mat>.max(axis=0)
        (<row> <op> <row>) ; <row>[::-1] ; np.array(<seq>).astype(T) ; <mat>.sum(axis=0).astype(T)
        <vec>[[<at6>, 0, <at6>, -1]] ; (<vec>[:3] @ <mat>)""",
    "mat": """<M> || <M>.copy() ; (<mat> <op> <row>) ; (<mat> <op> <vec>[:3, None]) ; <mat>[::-1]
        <mat>[:, ::-1]
        np.stack((<row>, <row>, <row>)) ; <mat>.T.reshape(3, 4) ; np.roll(<mat>, <int>, axis=1)
        <mat>[[<at3>, <at3>, 1]]""",
    "mask": "(<V> <cmp> <n>) || (<vec> <cmp> <vec>) ; (<vec> % 2 == 0) ; (<mask> & <mask>) ; (~<mask>)",
    "seq": """<S> || [<int>, <int>, <int>, <int>] ; <seq>[::-1] ; list(<seq>) ; sorted(<seq>) ; ([<int>] * 4)
        [e <op> <int> for e in <seq>] ; (<seq>[1:] + [<int>]) ; (<G>[<at2>] + [<int>])""",
    "pair": "<Q> || (<int>, <int>) ; (<pair> if <bool> else <pair>) ; ((0, 1), (1, 0), (-1, 0))[<at3>]",
    "maybe": "None ; <O> || <int> ; (<int> if <bool> else None) ; find(<seq>, <int>)",
    "over": """range(<n>) ; range(<int> % 5) ; range(<int> % 4, <int> % 7) ; range(<int> % 9, -1, -2) ; <seq>
        (<int>, <int>) ; list(grown) ; reversed(range(<int> % 4)) ; <G>[<at2>] ; range(20)""",
    "simple": """<I> = <int> ; <I> = <int> ; <I> <op>= <int> ; <F> = <float> ; <F> += <int> ; <P> = <bool>
        t = <t> ; self.t <op>= <t> ; u = <u> ; <I>, <I> = <int>, <int> ; <I>, <I> = <pair> ; <Q> = <pair>
        <O> = <maybe> ; <V> = <vec>.copy() ; <V> = <vec> + 1 ; v = <vec> ; v, w = w, v ; <V> <op>= <vec>
        self.v, self.w = self.w, self.v ; <V>[<at6>] = <t> ; <V>[<at6>] <op>= <t> ; <V>[<at6>] = <int>
        <V>[:] = <vec> ; <V>[1:] = <V>[:-1] ; <V>[:4] = <row> ; <V>[<end>:<end>] = <t> ; <V>[<mask>] = <t>
        <V>[<mask>] += 1 ; <V>[<vec> % 6] = <vec> ; <V>[j % 3 : j % 3 + 4] <op>= <row> ; r = <row>
        r[<at4>] = <t> ; r += 1 ; <M> = <mat>.copy() ; <M>[<at3>] = <row> ; <M>[<at3>, <at4>] = <t>
        <M>[:, <at4>] = <vec>[:3] ; <M>[<mat> <cmp> <t>] = <t> ; <M>[...] = <mat> ; <M>[1:] = <M>[:2]
        <M>[<end>:<end>, <end>:] = <t> ; <M>[0], <M>[2] = <M>[2], <M>[0] ; <S> = list(<seq>) ; s = <seq>
        <S>[<at4>] = <int> ; <S>[<at4>] <op>= <int> ; <S>[<at4>], <S>[<at4>] = <S>[<at4>], <int>
        <G>[<at2>][<at3>] = <int> ; <G>[<at2>] = [<int>, <int>, <int>] ; grown.append(<int>) ; <S>.reverse()
        grown.append(<int>) ; grown += [<int>, <int>] ; <I> = grown.pop() if grown else 0 ; scale(<V>, <t>)
        note(<int>) ; note(<int>) ; note(<bool>) ; note(<float>) ; note(<t>) ; note(<u>) ; note(<part>)
        note(<vec>) ; note(<mat>) ; note(<maybe>) ; note(<seq>) ; note(<t> + <u> <cmp> 3)
        assert <bool> or <bool> or <bool> ; <Z> = <number> ; <Z> <arithmetic>= <number> ; <H> = <h>
        <H> <arithmetic>= <float> ; <F> <arithmetic>= <fraction> ; <R> = <reals>.copy()
        <R>[<at6>] = <number> ; <R> <arithmetic>= <number> ; note(<number>) ; note(<h>) ; note(<reals>)
        note((float, <float> ** <n>))""",
} | {
    f"at{size}": f"0 ; -1 ; {size - 1} ; <I> % {size} || <int> % {size} ; <int> % {size}"
    f" ; <int> % {size} - {size} ; <int> % {2 * size} - {size} ; min(abs(<int>), {size - 1})"
    f" ; <int> & {size - 1} ; <int> % {size + 1}"
    for size in (2, 3, 4, 6)
}
_RULES = {
    symbol: [re.split(r" ; |\n\s*", part.strip()) for part in (text.split("||")[0], text.replace("||", ";"))]
    for symbol, text in _GRAMMAR.items()
}

_SIZES = (0, False, 12), (1, False, 8), (2, False, 5), (3, False, 3)  # as `block` takes them
_FIRST_VALUES = {
    **{"i": "a", "j": "b", "k": "0", "x": "c / 2", "y": "1.5", "p": "a < c", "q": "False", "o": "None"},
    **{"t": "np.int64(a * 37).astype(T)", "u": "np.int64(b * 91).astype(U)", "pair": "(b, 1)"},
    **{"v": "np.array([a, b, c, 1, 2, 3]).astype(T)", "w": "np.ones(6, T)", "r": "np.zeros(4, T)"},
    **{"m": "(np.arange(12).reshape(3, 4) * b).astype(T)", "s": "[c, 2, a, 0]", "grown": "[]"},
    "g": "[[a, 0, 1], [2, b, 3]]",
    **{"z": "b", "h": "E(c / 7)", "reals": "(np.arange(1, 11) / 7 * (a + 0.3)).astype(E)"},
}
_STATE = {
    **{"n": "1", "x": "0.0", "p": "False", "o": "None", "t": "T(3)", "pair": "(0, 2)", "s": "[3, 1, 4, 1]"},
    **{"v": "np.arange(6, dtype=T)", "w": "np.zeros(6, T)", "m": "np.ones((3, 4), T)"},
    "g": "[[0] * 3 for _ in range(2)]",
    **{"z": "1", "h": "E(0.1)", "reals": "np.linspace(-1, 2, 10, dtype=E)"},
}
# What a program can give the table's forms of its own. Their other arguments come from the pools.
_ARGUMENTS = {"bool": "<bool>", "int": "<int>", "float": "<float>", "small": "(<int> % 12 - 3)"}


@functools.cache
def _calls(place):
    """Some forms of that entry of the table, for which Python has a result."""
    found = forms.listed(*forms.ENTRIES[place], most=6)
    return [form for form in found if not form.may_be_refused and not re.search("random|box", form.text)]


class _Writer:
    def __init__(self, seed):
        self.random, self.loops, self.calls = random.Random(seed), 0, 0
        # Each program dwells on a few kinds of statement, so that they meet.
        self.favourites = self.random.sample(_RULES["simple"][1], 10)

    def expand(self, text, depth=2):
        def replace(found):
            options = _RULES[found[1]][depth > 0 and self.random.random() < 0.7]
            return self.expand(self.random.choice(options), depth - 1)

        return re.sub(r"<(\w+)>", replace, text)

    def argument(self, found, may_be_own):
        kind, shape = found.groups()
        if may_be_own and self.random.random() < 0.6:
            if not shape and kind in _ARGUMENTS:
                return self.expand(_ARGUMENTS[kind])
            own = {"": "<t>", "5": "<vec>[1:]", "3x4": "<mat>"}
            own |= {"": "<h>", "5": "<reals>[::2]"} if kind.startswith("float") else {}
            if kind in samples.KINDS["numpy"] and shape in own:
                return self.expand(f"{own[shape]}.astype(np.{kind})")
        return samples.expression(kind, shape, self.expand(f"<int> % {samples.ROWS}"))

    def call(self):
        """Lines that note the result of a form of the table. The first number of an exact one goes on."""
        while True:
            calls = _calls(self.random.randrange(len(forms.ENTRIES)))
            if calls and judge.gives_result(form := self.random.choice(calls)):
                break
        self.calls += 1
        text = re.sub(r"(?<![\w.'])\b([ab])\b(?!=)", rf"\g<1>{self.calls}", form.text)
        before, names = [], (f"x{self.calls}_{place}" for place in range(9))

        def bind(found):
            # The sign of a NaN that arithmetic gives is the processor's, and a pool's is positive.
            is_own = "copysign" not in form.name
            before.append(f"{(name := next(names))} = {self.argument(found, is_own)}")
            return name

        *lines, result = forms.ARGUMENT.sub(bind, text).split("\n")
        if form.entry.is_close or form.entry.has_any_zero:
            return "\n".join([*before, *lines, f"note((float, ({result})))"])
        kept = f"result{self.calls}"
        return "\n".join([*before, *lines, f"note({kept} := ({result}))", f"z = first({kept}, z)"])

    def block(self, depth, in_loop, most=3):
        lines = [self.statement(depth, in_loop) for _ in range(self.random.randint(most // 2, most))]
        return textwrap.indent("\n".join(lines), "    ")

    def statement(self, depth, in_loop):
        choose = self.random.choice
        if self.random.random() < 0.15:
            return self.call()
        if not depth or self.random.random() < 0.6:
            return self.expand(choose(self.favourites), choose((2, 2, 3, 4)))
        self.loops += 1
        count = f"count{self.loops}"
        jump = choose(("break", "continue", "break", "return") if in_loop else ("return",))
        form = choose(
            (
                "if <bool>:\nBLOCK",
                "if <bool>:\nBLOCK\nelif <bool>:\nBLOCK\nelse:\nBLOCK",
                f"if <bool>:\nBLOCK\n    {jump}",
                f"if <bool>:\n    {jump}" if in_loop else "if <O> is not None:\nBLOCK",
                "for <I> in <over>:\nLOOP",
                "for k in <over>:\nLOOP\nelse:\nBLOCK",
                "for j, t in enumerate(<vec>):\nLOOP",
                "for i, k in zip(<over>, <over>):\nLOOP",
                "for line in <mat>:\n    line[<at4>] = <t>\nLOOP",
                f"{count} = 0\nwhile {count} < 4 and <bool>:\n    {count} += 1\nLOOP",
                f"{count} = 0\nwhile True:\n    {count} += 1\n"
                f"    if {count} > <int> % 4:\n        break\nLOOP",
                "match <int> % 5:\n    case 0 | 3:\nCASE\n    case 1 if <bool>:\nCASE\n    case k:\nCASE",
                "match <pair>:\n    case (0, j):\nCASE\n    case (_, 1 | 2):\nCASE",
            )
        )

        def inner(found):
            body = self.block(depth - 1, in_loop or found[0] == "LOOP")
            return textwrap.indent(body, "    " * (found[0] == "CASE"))

        return re.sub("BLOCK|LOOP|CASE", inner, self.expand(form))


def program(seed):
    """What `__init__` sets, a line of dashes, and a body."""
    writer = _Writer(seed)
    body = textwrap.dedent(writer.block(*writer.random.choice(_SIZES)))
    # Early releases of Python 3.11 wrongly keep the first value of `i, i = 1, 2` (CPython's issue 104615).
    body = re.sub(r"^( *)(\w), \2 = ", r"\1_, \2 = ", body, flags=re.MULTILINE)
    own = [name for name in _FIRST_VALUES if re.search(rf"(?<![.\w]){name}\b", body)]
    kept = [name for name in _STATE if re.search(rf"self\.{name}\b", body) or name == "n"]
    lines = [
        *(f"self.{name} = {_STATE[name]}" for name in kept),
        "---",
        *(f"note(self.{name})" for name in kept),
        *(f"{name} = {_FIRST_VALUES[name]}" for name in own),
        body,
        *(f"note({name})" for name in own),
    ]
    types = {name: writer.random.choice(_TYPES) for name in "TU"}
    types["E"] = writer.random.choice(("np.float32", "np.float64"))
    return re.sub(r"(?<!\.)\b[TUE]\b", lambda found: types[found[0]], "\n".join(lines))
