"""The objects of many games at once, between their members and their documents."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim import bars
from vecsim.translator.interfaces.arena import documents as files
from vecsim.translator.interfaces.arena import reading, writing
from vecsim.translator.interfaces.arena.reading import Graph
from vecsim.translator.interfaces.arena.schema import IMAGE, Number, Schema, Shape
from vecsim.translator.interfaces.layout import Layout, Members, OutsideRanges
from vecsim.translator.interfaces.values import value_of
from vecsim.translator.ir.arena import SOUND


def rows_of(members: Members, what: str) -> Iterator[dict[str, Any]]:
    for row in bars.over(range(len(next(iter(members.values())))), what):
        yield {name: each[row] for name, each in members.items()}


def graphs(layout: Layout, members: Members) -> Iterator[Graph]:
    assert layout.schema
    return (reading.read(layout.schema, state) for state in rows_of(members, "reading objects"))


def documents(layout: Layout, members: Members) -> NDArray[np.bytes_]:
    assert layout.schema
    return np.array([files.dumps(layout.schema, graph) for graph in graphs(layout, members)], bytes)


def of_documents(layout: Layout, texts: NDArray[Any]) -> Members:
    assert layout.schema
    return of_graphs(
        layout, (files.loads(layout.schema, each) for each in bars.over(texts, "writing objects"))
    )


def of_graphs(layout: Layout, given: Iterable[Graph], is_exact: bool = True) -> Members:
    """Gives the members that hold the pinned attributes. It may raise OutsideRanges."""
    schema: Any = layout.schema
    rows, wider = [], dict[str, tuple[int, int]]()
    for graph in given:
        try:
            rows.append(writing.write(schema, graph, is_exact))
        except OutsideRanges as outside:
            for name, (low, high) in outside.ranges.items():
                wider[name] = min(low, wider.get(name, (0, 0))[0]), max(high, wider.get(name, (0, 0))[1])
    if wider:
        raise OutsideRanges(wider)
    images = np.zeros((len(rows), max((len(each[IMAGE]) for each in rows), default=0)), np.uint32)
    for image, row in zip(images, rows, strict=True):
        image[: len(row[IMAGE])] = row[IMAGE]
    names = (name for each in schema.pinned.values() for name in _members_in(each.shape))
    return {name: np.array([row.get(name, 0) for row in rows], object) for name in names} | {IMAGE: images}


def _members_in(shape: Shape) -> Iterator[str]:
    cells = [shape.word]
    for held in shape.options.values():
        cells += (held.value, held.tag) if isinstance(held, Number) else ()
        for part in held if type(held) is tuple else ():
            yield from _members_in(part)
    yield from (str(each.at) for each in cells if each)


def of_plain(layout: Layout, plain: Layout, members: Members, games: int) -> Members:
    """Takes over states from a translation of the same rules that had no arena."""
    schema: Any = layout.schema
    given = (_graph_of(schema, plain, state) for state in rows_of(members, "writing objects"))
    return _shared(layout, plain, members) | of_graphs(layout, given, is_exact=False)


def _graph_of(schema: Schema, plain: Layout, state: dict[str, Any]) -> Graph:
    """What that translation did not keep is as `__init__` left it."""
    graph = Graph(SOUND)
    graph.constants = reading.constants_of(schema, {})
    held = {each.route: value_of(each.layout, state) for each in plain.attributes.values()}
    for path, each in schema.pinned.items():
        route = each.route if each.original is None else each.route[:-1]
        graph.values[path] = held.get(route, each.first)
        if isinstance(each.original, dict) and route not in held:
            graph.values[path] = copy = each.original.copy()
            copy.update({own[-1][1]: value for own, value in held.items() if own[:-1] == route})
    return graph


def _shared(layout: Layout, plain: Layout, members: Members) -> Members:
    stored = (each for each in plain.fields if each in layout.fields)
    return {name: members[name] for name in stored}


def carried(
    layout: Layout, own: NDArray[Any], other: Layout, members: Members, paths: Collection[str]
) -> NDArray[np.bytes_]:
    """Puts those attributes of another translation's states into its own documents."""
    schema: Any = layout.schema
    texts = []
    for text, state in zip(own, rows_of(members, "reading objects"), strict=True):
        graph = files.loads(schema, text)
        theirs = (
            files.loads(schema, files.dumps(other.schema, reading.read(other.schema, state)), is_whole=False)
            if other.schema
            else _graph_of(schema, other, state)
        )
        graph.values |= {
            path: each
            for path, each in theirs.values.items()
            if path in graph.values and (path in paths or schema.pinned[path].original is not None)
        }
        graph.orders |= theirs.orders
        texts.append(files.dumps(schema, graph))
    return np.array(texts, bytes)


def with_rows(members: Members, rows: Any, own: Members) -> Members:
    """Gives the members with those rows replaced."""
    width = max(members[IMAGE].shape[1], own[IMAGE].shape[1])
    members, own = (
        {**each, IMAGE: np.pad(each[IMAGE], ((0, 0), (0, width - each[IMAGE].shape[1])))}
        for each in (members, own)
    )
    for name, values in own.items():
        members[name] = members[name].astype(values.dtype)
        members[name][rows] = values
    return members
