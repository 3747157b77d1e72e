"""Boards as text and as pictures, in the looks that a game's header declares.

A game in Python draws itself if its `render` returns the kind that is wanted, a string or a picture, and
`__str__` serves where that gives no string. `render` is told the player who looks if it needs an argument, or
has a parameter `player`. If that is optional, `render(player)` may give one kind and `render()` the other.

Any other game is drawn from its observation, and a simultaneous one from every player's.

| Observation | As text | As a picture |
|---|---|---|
| int8, or integers with `LOOK` lines | cells in the game's looks | the same |
| other integers, up to 400 values, and `Discrete` | the numbers | numbered tiles |
| floats, up to 400 values | the numbers, to four digits | a bar for each value |
| anything larger, and uint8 of shape (rows, columns, 3) | shades, from `.` to `@` | pixels |

A bar shows its value as a share of the farther bound, or as x / (1 + abs(x)) if a bound is missing. NaN and
infinity are red.

Pixels are in colour if the last dimension is 3. Otherwise they are grey, with planes one below the other.
Their brightness runs from the lowest bound to the highest. With no bounds, or with integer bounds more than
255 apart, it spans each observation's own values.
"""
