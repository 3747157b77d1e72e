"""Writes the manual's tables and pictures of games, and its lists of functions: `python docs/generate.py`.

The rest of each page is written by hand. A test fails if a table or a picture is out of date.
"""

import re
import runpy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import vecsim
from vecsim.compiler import headers
from vecsim.envs import id_of
from vecsim.rendering import scenes
from vecsim.rendering.pictures import Painter
from vecsim.rendering.style import Style
from vecsim.spec import Spec, Values

DOCS = Path(__file__).parent
GENERATED = re.compile(r"(?<=<!-- written by docs/generate.py -->\n\n).*?(?=\n<!-- end -->)", re.DOTALL)
# A row's title says where these names live.
HOMES = (
    r"^(np\.lib\.stride_tricks|np|math|itertools|operator|random|array|number|list|tuple|dict|set|deque)\."
)

# For each game, the turn to show. Of many random games, the one that has scored most by then is drawn.
TURNS = {
    "2048": 200,
    "snake": 2500,
    "tetris": 22,
    "minesweeper": 3,
    "sokoban": 30,
    "tic_tac_toe": 5,
    "connect_four": 20,
    "othello": 32,
    "hex": 60,
    "go": 50,
    "chess": 24,
    "backgammon": 12,
    "kuhn_poker": 2,
    "leduc_poker": 4,
    "hearts": 15,
    "cartpole": 30,
    "pendulum": 30,
    "acrobot": 200,
    "mountain_car": 100,
    "mountain_car_continuous": 150,
    "spread": 8,
}
GALLERY = [
    ["2048", "snake", "minesweeper", "tic_tac_toe", "tetris"],
    ["connect_four", "othello", "go", "hex", "tetris"],
    ["chess", "hearts", "leduc_poker", "backgammon", "sokoban"],
    ["cartpole", "pendulum", "acrobot", "mountain_car_continuous", "spread"],
]


def page_of(game: str) -> Path:
    return DOCS / "games" / f"{game}.md"


def picture_file(game: str) -> Path:
    return DOCS / "pictures" / f"{game}.png"


def title_of(game: str) -> str:
    return page_of(game).read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def picture(game: str) -> NDArray[np.uint8]:
    sim = vecsim.Simulator(game, 4096, device="cpu", history_rows=1)
    sim.run(TURNS[game])
    scores = np.reshape(sim.scores, (sim.num_games, -1))[:, 0]
    best = int(np.where(sim.turns == TURNS[game], scores, -np.inf).argmax())
    if draw := scenes.artist(sim):
        return draw(sim.instances([best])[0], int(sim.players[best]))
    return Painter(Style(sim)).paint(sim.own_boards()[best], int(sim.players[best]))


def players(spec: Spec) -> str:
    if spec.players == 1:
        return "1"
    return f"{spec.players}, at once" if spec.simultaneous else f"{spec.players}, in turns"


def array(values: Values) -> str:
    """The bounds are given only if all values have the same."""
    bounds = f", from {values.lows[0]:g} to {values.highs[0]:g}"
    return f"{values.dtype} {values.shape}" + bounds * (len({*values.lows}) == len({*values.highs}) == 1)


def actions(spec: Spec) -> str:
    return f"{spec.actions:,}" if spec.actions else array(spec.action)


def listed(items: Iterable[str]) -> str:
    return "; ".join(items) or "none"


def options(game: headers.Header) -> str:
    if isinstance(game, headers.PythonGame):
        return listed(f"`{name}={usual}`" for name, usual in game.options.items())
    return listed(
        f"`{name}={usual}`, from {lowest} to {highest}" for name, _, usual, lowest, highest in game.declared
    )


def parameter(name: str, values: NDArray[Any]) -> str:
    return f"`{name}`, {values.dtype} {values.shape}" if values.ndim else f"`{name}={values:g}`"


def table(rows: Iterable[Iterable[object]]) -> str:
    head, *body = (f"| {' | '.join(map(str, row))} |\n" for row in rows)
    return "".join([head, "|---" * (head.count("|") - 1) + "|\n", *body])


def facts(game: str) -> str:
    sim = vecsim.Simulator(game, 1, device="cpu", history_rows=1)
    spec, source = sim.spec, f"vecsim/games/{headers.all_games()[game].name}"
    kind = "floats" if spec.has_float_rewards else "integers"
    whose = ", one for each player" if spec.has_reward_each else ", zero-sum" * (spec.players == 2)
    rows = {
        "Name": f"`{game}`",
        "gymnasium id": f"`{id_of(game)}`",
        "Players": players(spec),
        "Observation": array(spec.board),
        "Actions": actions(spec),
        "Rewards": kind + whose,
        "Truncated after": f"{spec.max_turns:,} turns" if spec.max_turns else "no limit",
        "Hidden information": "yes" if spec.hidden_information else "no",
        "Symmetries, with the identity": len(sim.symmetries),
        "Options": options(sim.header),
        "Parameters": listed(parameter(*each) for each in sim.parameters.read().items()),
        "Measures": listed(f"`{name}`" for name in spec.measures),
        "Rules": f"[`{source}`](../../{source}), version {spec.version}",
    }
    return table([("Fact", "Value"), *rows.items()])


def overview_row(game: str) -> list[str]:
    spec = vecsim.Simulator(game, 1, device="cpu", history_rows=1).spec
    link, board = f"[{title_of(game)}](games/{game}.md)", f"{spec.board.dtype} {spec.shape}"
    return [link, f"`{game}`", f"`{id_of(game)}`", players(spec), board, actions(spec)]


def library() -> list[str]:
    """Lists what compiled rules may call, from the table by which it is tested."""
    sections = runpy.run_path(str(DOCS.parent / "tests" / "python" / "library" / "table.py"))

    def names(entries: Iterable[Any]) -> str:
        found = dict.fromkeys(name for entry in entries for name in entry.names.split())
        short = dict.fromkeys(re.sub(HOMES, "", name).replace("|", "&#124;") for name in found)
        functions = sorted(name for name in short if name[0].isalpha() and name not in ("in", "not"))
        symbols = [name for name in short if name not in functions]
        return ", ".join(
            f"<code>{name}</code>" if "#" in name else f"`{name}`" for name in (*functions, *symbols)
        )

    return [
        table([("Kind", "Names"), *((title, names(entries)) for title, entries in sections[section].items())])
        for section in ("PYTHON", "NUMPY", "RANDOM")
    ]


def write(page: Path, *generated: str) -> None:
    parts = iter(generated)
    text = GENERATED.sub(lambda _: next(parts), page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8", newline="\n")


def main() -> None:
    import matplotlib.pyplot as plt
    from PIL import Image

    figure, panels = plt.subplot_mosaic(
        [[*row] for row in GALLERY], width_ratios=[1, 1, 1, 1.4, 1], figsize=(11, 8.5), layout="constrained"
    )
    for game in TURNS:
        write(page_of(game), facts(game))
        Image.fromarray(drawn := picture(game)).save(picture_file(game), optimize=True)
        if game in panels:
            panels[game].imshow(drawn)
            panels[game].set_title(title_of(game))
            panels[game].set_axis_off()
    panels["mountain_car_continuous"].set_title("Mountain Car, in two forms")
    figure.savefig(picture_file("gallery"), dpi=110)
    head = ["Game", "Name", "gymnasium id", "Players", "Observation", "Actions"]
    write(DOCS / "games.md", table([head, *map(overview_row, TURNS)]))
    write(DOCS / "python-reference.md", *library())


if __name__ == "__main__":
    main()
