// Snake: eat fruit to grow, and hit neither a wall nor yourself.
//
// Actions are 0 up, 1 right, 2 down, 3 left; one is legal if it stays on the board and misses the body. The
// tail's cell counts as free. A fruit scores 1, and the next appears on a uniform free cell. The game ends
// with a crash or a full board.
#pragma once
#include "games/kit/game.h"

struct Game : GameDefaults {
  OPTION(int, width, 12, 2, 24);
  OPTION(int, height, 12, 2, 24);
  static constexpr int actions = 4, max_turns = 4000;
  enum Direction { up, right, down, left };

  // 0 is empty, 1 the fruit, 2 the head, and 4 + d a segment whose neighbour towards the head lies in
  // direction d.
  static constexpr int lowest_cell = 0, highest_cell = 7;
  using Board = Cells<height, width>;
  using Set = Bits<height * width>;

  // The sets have bit row * width + column. The last word holds three such numbers:
  //   | 31  fruit  20 | 19  tail  10 | 9  head  0 |
  struct State {
    Set segments;       // all but the head
    Set odd, backward;  // the low and the high bit of their directions
    u32 head : 10, tail : 10, fruit : 12;
  };

  static State reset(Random& random) {
    State state{};
    state.head = state.tail = random.below(Set::size);
    u32 other = random.below(Set::size - 1);
    state.fruit = other + (other >= state.head);
    return state;
  }

  static BoundedOutcome step(State& state, u32 direction, Random& random) {
    if (!is_safe(state, direction)) return {0, true};
    Set neck = Set::of(state.head);
    state.segments |= neck;
    state.odd |= neck.only_if(direction & 1);
    state.backward |= neck.only_if(direction & 2);
    state.head += stride(direction);

    if (state.head == state.fruit) {
      Set free = ~(state.segments | Set::of(state.head));
      if (free.any()) state.fruit = free.nth(random.below(free.count()));
      return {1, !free.any()};
    }
    Set tail = Set::of(state.tail);
    state.tail += stride((state.odd & tail).any() + 2 * (state.backward & tail).any());
    state.segments -= tail, state.odd -= tail, state.backward -= tail;
    return {0, false};
  }

  // A trapped snake must still move, so then every action is legal, and fatal.
  static Bits<actions> legal(const State& state) {
    u32 safe = 0;
    UNROLL
    for (u32 direction = 0; direction < actions; ++direction) safe |= is_safe(state, direction) << direction;
    return {safe ? safe : 15};
  }

  static Board observe(const State& state) {
    Set head = Set::of(state.head), fruit = Set::of(state.fruit) - head;
    return from_binary<Board>({state.odd | fruit, state.backward | head, state.segments});
  }

  using Position = vecsim::BoardPosition<Board>;
  static Position position(const State& state) { return {observe(state), i8(0)}; }

  static vecsim::Reason set_position(State& state, const Position& position) {
    const Board& board = position.boards;
    Set fruit = board.where(1), head = board.where(2);
    if (board.where(3).any()) return "no cell is 3";
    if (head.count() != 1 || fruit.count() != 1) return "there must be one head and one fruit";
    Set going[] = {board.where(4 + up), board.where(4 + right), board.where(4 + down), board.where(4 + left)};
    state.odd = going[right] | going[left], state.backward = going[down] | going[left];
    state.segments = going[up] | state.odd | state.backward;

    using Field = Grid<height, width>;
    Set tail = head;
    for (u32 remaining = state.segments.count(); remaining > 0; --remaining) {
      tail = (Field::moved<1, 0>(tail) & going[up]) | (Field::moved<0, -1>(tail) & going[right]) |
             (Field::moved<-1, 0>(tail) & going[down]) | (Field::moved<0, 1>(tail) & going[left]);
      if (tail.count() != 1) return "the segments must form one chain that leads to the head";
    }
    state.head = head.sole(), state.tail = tail.sole(), state.fruit = fruit.sole();
    return nullptr;
  }

 private:
  static i32 stride(u32 direction) {
    i32 length = direction & 1 ? 1 : width;
    return (direction + 1) & 2 ? length : -length;
  }

  static bool is_safe(const State& state, u32 direction) {
    u32 target = state.head + stride(direction);
    u32 column = u32(state.head) % width + (direction == right) - (direction == left);
    return (target < Set::size) & (column < width) & (!state.segments.has(target) | (target == state.tail));
  }
};

HINT(action_names, "up", "right", "down", "left");
LAYOUT(plain, 0x1f2933);
LOOK(0, ".", tile, 0x27333f);
LOOK(1, "*", disc, 0xfa5252);
LOOK(2, "@", tile, 0xd8f5a2);
LOOK(4, "^", up, 0x51cf66);
LOOK(5, ">", right, 0x51cf66);
LOOK(6, "v", down, 0x51cf66);
LOOK(7, "<", left, 0x51cf66);
