"""Reads RTF's form boxes and drop-down lists, which hold their state in control words and not in text."""

from dataclasses import dataclass, field

from notesieve.shared.feeds.documents.glyphs import box

_BOX, _LIST = 1, 2  # values of \fftype
_UNTOUCHED = 25  # a value of \ffres, which leaves the state to \ffdefres


@dataclass(slots=True)
class FormField:
    """Gathers what one `\\field` group says of itself."""

    starts_at: int  # how long the document's text was when the field opened
    numbers: dict[bytes, int] = field(default_factory=dict)
    options: list[list[str]] = field(default_factory=list)
    in_option: bool = False

    def note(self, word: bytes, number: int | None) -> None:
        if word.startswith(b"ff"):
            self.numbers[word] = 1 if number is None else number
            self.in_option = word == b"ffl"
            if self.in_option:
                self.options.append([])

    def spell(self, text: str) -> None:
        if self.in_option:
            self.options[-1].append(text)
        elif text.strip() == "FORMCHECKBOX":
            self.numbers[b"fftype"] = _BOX

    def shown(self) -> str:
        """Return what a reader sees, for a field that gave no text of its own."""
        kind, state = self.numbers.get(b"fftype"), self.numbers.get(b"ffres", _UNTOUCHED)
        if state == _UNTOUCHED:
            state = self.numbers.get(b"ffdefres", 0)
        if kind == _BOX:
            return box(state == 1)
        return "".join(self.options[state]) if kind == _LIST and 0 <= state < len(self.options) else ""
