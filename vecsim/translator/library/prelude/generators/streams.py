"""The two streams of bits, PCG64 and MT19937, with their seeding. Each keeps its state in an array."""

import itertools
from typing import Any

import numpy as np

from vecsim.translator.library.prelude.directives import certain, engine, refuse

_32, _64 = 2**32 - 1, 2**64 - 1
_FACTOR_HIGH, _FACTOR_LOW = 0x2360ED051FC65DA4, 0x4385DF649FCCF645
_HIGH, _LOW, _STEP_HIGH, _STEP_LOW, _SPARE = range(5)  # The spare half of a draw has bit 32 set.
_WORDS, _AHEAD = 624, 397  # MT19937's next place comes after its words.
PCG_WORDS, TWISTER_WORDS = 5, _WORDS + 2  # The last word only fills eight bytes.


def seed_of(seed: Any) -> int:
    if not isinstance(seed := certain(seed), int | np.integer):
        refuse("a generator that the rules make needs an int for its seed, or None")
    if seed < 0:
        raise ValueError("a seed must not be negative")
    return int(seed)


def _hashes(constant: int, factor: int, count: int) -> tuple[tuple[int, int], ...]:
    """Gives the constants of SeedSequence's hashes, which do not depend on what is hashed."""
    constants = [constant * pow(factor, place, 2**32) & _32 for place in range(count + 1)]
    return tuple(itertools.pairwise(constants))


_INTO_POOL, _OUT_OF_POOL = _hashes(0x43B0D7E5, 0x931E8875, 16), _hashes(0x8B51F9DD, 0x58F38DED, 8)
_PAIRS = tuple((source, target) for source in range(4) for target in range(4) if source != target)


def _hashed(value: int, constants: tuple[int, int]) -> int:
    value = (value ^ constants[0]) * constants[1] & _32
    return value ^ value >> 16


def seeded_pcg(seed: int) -> Any:
    pool = [_hashed(seed >> 32 * place & _32, _INTO_POOL[place]) for place in (0, 1, 2, 3)]
    for (source, target), constants in zip(_PAIRS, _INTO_POOL[4:], strict=True):
        mixed = 0xCA01F9DD * pool[target] - 0x4973F715 * _hashed(pool[source], constants) & _32
        pool[target] = mixed ^ mixed >> 16
    halves = [_hashed(pool[place % 4], constants) for place, constants in enumerate(_OUT_OF_POOL)]
    high, low, odd_high, odd_low = (halves[place + 1] << 32 | halves[place] for place in (0, 2, 4, 6))
    step_high, step_low = (odd_high << 1 | odd_low >> 63) & _64, (odd_low << 1 | 1) & _64
    low += step_low
    state = np.array([high + step_high + (low >> 64) & _64, low & _64, step_high, step_low, 0], np.uint64)
    pcg_64(state)
    return state


def keyed_pcg() -> Any:
    """Stands for one that the system has seeded, and follows the engine's seed."""
    high, low, step_high, step_low = [engine().draw_below(2**64) for _ in (0, 1, 2, 3)]
    return np.array([high, low, step_high, step_low | 1, 0], np.uint64)


def pcg_64(state: Any) -> int:
    high, low = int(state[_HIGH]), int(state[_LOW])
    product = low * _FACTOR_LOW + int(state[_STEP_LOW])
    high = high * _FACTOR_LOW + low * _FACTOR_HIGH + int(state[_STEP_HIGH]) + (product >> 64) & _64
    state[_HIGH], state[_LOW] = high, product & _64
    folded, turn = high ^ product & _64, high >> 58
    return (folded >> turn | folded << (-turn & 63)) & _64


def pcg_32(state: Any) -> int:
    if spare := int(state[_SPARE]):
        state[_SPARE] = 0
        return spare & _32
    word = pcg_64(state)
    state[_SPARE] = word >> 32 | 1 << 32
    return word & _32


def seeded_twister(seed: int) -> Any:
    if seed > _32:
        raise ValueError("the seed of a RandomState must be below 2**32")
    return _twisted(_spread(seed), _WORDS)


def twister_of_words(seed: int) -> Any:
    """Seeds it as Python does, from each 32 bits of the seed."""
    state, place, count = _spread(19650218), 1, 2 if seed > _32 else 1
    for turn in range(2 * _WORDS - 1):
        last, word = int(state[place - 1]), turn % count
        if turn < _WORDS:
            mixed = (int(state[place]) ^ (last ^ last >> 30) * 1664525) + (seed >> 32 * word & _32) + word
        else:
            mixed = (int(state[place]) ^ (last ^ last >> 30) * 1566083941) - place
        state[place] = mixed & _32
        if (place := place + 1) == _WORDS:
            state[0], place = state[_WORDS - 1], 1
    state[0] = 2**31
    return _twisted(state, _WORDS)


def keyed_twister() -> Any:
    state = np.zeros(TWISTER_WORDS, np.uint32)
    key_twister(state)
    return state


def key_twister(state: Any) -> None:
    for pair in range(_WORDS // 2):
        drawn = engine().draw_below(2**64)
        state[2 * pair], state[2 * pair + 1] = drawn & _32, drawn >> 32


def twister_at(words: list[int], place: int) -> Any:
    """Takes the state of a library's generator, which twists all its words at once."""
    return _twisted(np.array([*words, 0, 0], np.uint32), place)


def next_words(state: Any) -> Any:
    return np.roll(state[:_WORDS], -int(state[_WORDS]))


def twister_32(state: Any) -> int:
    word = _twist(state)
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


def _twist(state: Any) -> int:
    """The state holds the next 624 words. Each draw replaces its own, so none takes longer than another."""
    place = int(state[_WORDS]) % _WORDS
    word = int(state[place])
    joined = word & 2**31 | int(state[(place + 1) % _WORDS]) & 2**31 - 1
    state[place] = int(state[(place + _AHEAD) % _WORDS]) ^ joined >> 1 ^ 0x9908B0DF * (joined & 1)
    state[_WORDS] = place + 1
    return word


def _twisted(state: Any, count: int) -> Any:
    for _ in range(count):
        _twist(state)
    return state


def _spread(seed: int) -> Any:
    state = np.zeros(TWISTER_WORDS, np.uint32)
    for place in range(_WORDS):
        state[place] = seed
        seed = 1812433253 * (seed ^ seed >> 30) + place + 1 & _32
    return state
