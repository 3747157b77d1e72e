"""C++ names for what Python has named."""

import keyword
import re
import unicodedata
from collections.abc import Iterable

_KEYWORDS = """
    alignas alignof and_eq asm auto bitand bitor bool case catch char char16_t char32_t compl const constexpr
    const_cast decltype default delete do double dynamic_cast enum explicit export extern false float friend
    goto inline int long mutable namespace new noexcept not_eq nullptr operator or_eq private protected public
    register reinterpret_cast short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true typedef typeid typename typeof union unsigned using virtual void volatile wchar_t
    xor xor_eq linux unix offsetof
"""
_OF_THE_KIT = """
    i8 u8 i16 u16 i32 u32 i64 u64 math py vecsim smaller larger uniform normal exponential integer poisson
    state random reporter
"""
_OF_A_GAME = """
    actions players simultaneous hidden_information max_turns version illegal_penalty illegal_action
    plays_alone reset step draw observe legal mover measure sample is_sound hand_over board_bounds
    action_bounds action board player memory clocks rekey resample inform is_env first_action info_bytes
    chance_bytes chance_memory_bytes kept_memory_bytes moves_use_memory twister_at has_arena arena window
"""
MEMBERS = _OF_A_GAME.split()


OWN_MEMORY = "own_memory"  # a local of each function that uses the game's Memory


class Names:
    """Each is as near to the wish as is free. They are in lower case, as macros and types are not."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*keyword.kwlist, *_KEYWORDS.split(), *_OF_THE_KIT.split(), *taken}
        self._counts: dict[str, int] = {}

    def take(self, wish: str) -> str:
        plain = re.sub("[^A-Za-z0-9]+", "_", unicodedata.normalize("NFKD", wish)).strip("_").lower()
        stem = name = plain if plain[:1].isalpha() else f"t{plain}"
        while name in self._taken:
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name
