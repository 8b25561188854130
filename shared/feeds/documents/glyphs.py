"""Gives what a reader sees where the characters alone would mislead: symbol fonts, form boxes and raised digits."""

import re

# The Symbol font shows `m` as a mu, so that 50 µg would otherwise read as 50 mg.
_SYMBOL = {
    **dict(zip(b"abcdefghijklmnopqrstuvwxyz", "αβχδεφγηιϕκλµνοπθρστυϖωξψζ", strict=True)),
    **dict(zip(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
    **dict(zip(b"\xa2\xa3\xa5\xab\xac\xad\xae\xaf\xb2\xb3\xb4\xb7\xb8\xb9\xbb", "′≤∞↔←↑→↓″≥×•÷≠≈", strict=True)),
    **dict(zip(b"\xc6\xd2\xd4\xd6\xde\xe2\xe4", "∅®™√⇒®™", strict=True)),
}
_WINGDINGS = {
    **dict.fromkeys(range(33, 256), "•"),
    **dict(zip(b"opq\xa8x\xfd\xfe\xfb\xfc\xdf\xe0\xe1\xe2", "☐☐☐☐☒☒☑✗✓←→↑↓", strict=True)),
}
_WINGDINGS_2 = {**dict.fromkeys(range(33, 256), "•"), **dict(zip(b"*05\xa3OPQRST", "☐☐☐☐✗✓☒☑☒☒", strict=True))}
_DINGBATS = {**dict.fromkeys(range(33, 256), "•"), **dict(zip(b"opqr345678", "☐☐☐☐✓✓✗✗✗✗", strict=True))}
_FONTS = {
    "symbol": _SYMBOL,
    "symbolmt": _SYMBOL,
    "wingdings": _WINGDINGS,
    "wingdings2": _WINGDINGS_2,
    "zapfdingbats": _DINGBATS,
}
_PRIVATE = {0xF000 + code: code for code in range(32, 256)}  # where Word keeps a symbol font's characters
_PRIVATE_SYMBOL = {private: _SYMBOL.get(code, chr(code)) for private, code in _PRIVATE.items()}
_ORDINAL = re.compile(r"(st|nd|rd|th)\b", re.IGNORECASE)

Glyphs = dict[int, str]


def glyphs_of(font: str) -> Glyphs | None:
    """Return how a font shows its characters, if not as themselves."""
    return _FONTS.get(font.strip(" '\";").lower().replace(" ", "").removesuffix("-regular"))


def box(is_ticked: bool) -> str:
    """Return a form's box or radio button as text."""
    return "☒" if is_ticked else "☐"


def as_shown(text: str, glyphs: Glyphs | None) -> str:
    if glyphs:
        return text.translate(_PRIVATE).translate(glyphs)
    return text if text.isascii() else text.translate(_PRIVATE_SYMBOL)


def needs_caret(before: str, raised: str) -> bool:
    """Ten to the ninth is `10^9` and not 109, while `2nd` and `Ca++` read well as they are."""
    if not before.strip() or not raised or _ORDINAL.match(raised):
        return False
    return raised.lstrip("+-−")[:1].isdigit() or (before.isdigit() and raised[0].isalpha())
