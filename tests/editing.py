from helpers import CATCH


def edited(folder, *changes, original=CATCH):
    """A copy of a header, as `mine.h`. The changes are pairs of an old and a new text."""
    text = original.read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    (folder / "mine.h").write_text(text)
    return folder / "mine.h"
