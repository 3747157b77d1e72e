"""Seeded random programs that make, share, change and drop objects."""

import random

_CLASSES = """
class Cell{n}:
    def __init__(self, value, link=None):
        self.value, self.link, self.marks = value, link, []
    def worth(self):
        return self.value + len(self.marks)
    def depth(self, most):
        return 0 if self.link is None or not most else 1 + self.link.depth(most - 1)
class Twice{n}(Cell{n}):
    def worth(self):
        self.value += 1
        return 2 * super().worth()
===
self.xs, self.ys, self.cells, self.one, self.other = [1], [], [Cell{n}(0)], Cell{n}(1), None
self.table, self.seen, self.queue, self.word = {{}}, set(), deque(), "a"
---
"""
# By kind, the forms of a value. The first few have no parts.
_FORMS = {
    "int": ["a", "b", "c", "2", "len({list})", "(sum({list}) % 9)", "({cell}.worth() % 7)", "{list}[{int}]",
        "{cell}.value % 5", "{cell}.depth(5)", "({int} + {int}) % 11", "len(self.cells)", "max({list})"],
    "list": ["self.xs", "self.ys", "self.one.marks", "[a, c]", "{cell}.marks", "{list}[{int}:]",
        "({list} + {list})[:9]", "[x % 3 for x in {list} if x != b]", "([{int}] * (b % 3))",
        "[each.value for each in self.cells]"],
    "cell": ["self.one", "self.cells[-1]", "Cell{n}(a)", "self.other", "Twice{n}({int}, {cell})",
        "self.cells[{int}]", "{cell}.link", "({cell} if {test} else {cell})", "copy.copy({cell})"],
    "test": ["a > b", "c % 2", "self.other is None", "self.ys", "{cell} is {cell}", "{list} is {list}",
        "{int} in {list}", "isinstance({cell}, Twice{n})", "{list} == {list}", "{cell} in self.cells"],
}  # fmt: skip
_STATEMENTS = [
    "self.xs = {list}", "self.ys = {list}", "{list}.append({int})", "{list}.pop()",
    "{list}.insert({int}, {int})", "{list}.remove({int})", "{list}[{int}] = {int}", "del {list}[{int}:]",
    "{list}.reverse()", "self.one = {cell} or self.one", "self.other = {cell}", "{cell}.link = {cell}",
    "{cell}.marks = {list}", "{cell}.value = {int}", "self.cells.append({cell} or self.one)",
    "self.cells.pop({int})", "self.cells = self.cells[-3:]", "note({int}, {cell})",
    "note(bool({test}), {list})", "for each in self.cells: each.link = {cell}",
    "for _ in range(40): self.other = Cell{n}({int})",
    "self.one, self.other = {cell} or self.one, self.one",
]  # fmt: skip
_RARE = [  # These take longer to translate.
    "self.table[{int}] = {cell}", "self.other = self.table.pop({int}, None)", "self.seen.add({int})",
    "self.queue.append({cell})", "self.other = self.queue.popleft()", "self.one = copy.deepcopy(self.one)",
    "self.word = (self.word + str({int}))[-5:]", "{list}.sort()",
]  # fmt: skip


def program(seed):
    choices = random.Random(seed)

    def filled(form, depth):
        form = form.replace("{n}", str(seed))
        while "{" in form:
            kind = form[form.index("{") + 1 : form.index("}")]
            form = form.replace(
                f"{{{kind}}}", filled(choices.choice(_FORMS[kind][: 4 if depth > 1 else None]), depth + 1), 1
            )
        return form

    lines = []
    for _ in range(6):
        statement = filled(choices.choice(_RARE if choices.random() < 0.06 else _STATEMENTS), 0)
        guard = filled(choices.choice(["True", "{test}"]), 1)
        lines += (
            "try:",
            f"    if {guard}:",
            f"        {statement}",
            "except (LookupError, AttributeError, ValueError):",
        )
        lines.append("    note(-1)")
    return _CLASSES.format(n=seed) + "\n".join(lines) + "\n"
