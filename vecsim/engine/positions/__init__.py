"""Games as users read and write them: fields, attributes, moves as text, and symmetries.

`set_positions` refuses a wrong name, shape or type, and a number that its field cannot hold. The built-in
games also refuse what the tables list, with the row and the reason. None searches for moves that lead there.

A board game refuses a cell outside its range, and a board on which the game is over, such as `positions`
gives for a finished game that waits for its restart.

| Game | Also refused |
|---|---|
| Tic-tac-toe, Hex | Numbers of stones that fit no mover, or not the given one. |
| Connect Four | The same, and a floating disc. |
| Othello | An empty cell in the centre, or a disc that is not joined to the centre. |
| Go | A group with no liberty, a `ko` that no capture left, or fewer `moves` than stones and `passes`. |
| 2048 | Tiles that add up to 2^18 or more. |
| Snake | Anything but one fruit, one head and one chain of segments that leads to it. |
| Tetris | Top rows that show no piece, a full row, or a filled cell above an empty row. |

Without `players`, Othello finds the mover as if nobody had passed. Go finds the mover from `moves`, and
without those takes player 1 if the mover has fewer stones.

The games in Python refuse NaN and infinity, and take every position that play can reach, even a last one. A
class of your own that extends one of them gets none of these checks, since its rules may allow more.

| Game | Also refused |
|---|---|
| Backgammon | A negative count, a side without 15 checkers, a shared point, or a win by the waiting side. |
| | Dice outside 1 to 6, `low` above `high`, `is_second_half` without doubles, a wrong `player` or `turns`. |
| The poker games | A card outside the deck or dealt twice, or a `betting` or `round` that no play gives. |
| Hearts | A card that is missing or doubled, hands of the wrong sizes, or a first lead that is not 2C. |
| | A `leader` out of range, or a `lacks` or `taken` that does not fit the cards. |
| Sokoban | A `grid` with an unknown cell, or without one player, walls all around or a box for each goal. |
| | A `row`, `column` or `misplaced` that does not agree with the grid. |
| Acrobot, Pendulum | A spin beyond the game's limit. |
| The two Mountain Cars | An `x` or a `speed` beyond the game's limit. |
| CartPole, Spread | Nothing else, since their rules set no limit to a place or a speed. |
"""
