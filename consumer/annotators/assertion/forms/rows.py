"""Writes a row of a form as a string with one letter for each token, which patterns then search.

"Fever  [ ] Yes  [x] No" is "E|oY|xN".

    x o    a ticked and an empty box      E w    an entity, and any other word
    p m    (+) and (-)                    |      a tab, a wide gap or a row of dots
    + -    a bare sign, or a dash         : ?    what ends a field's name or a question
    , .    what parts items and clauses   (      a bracket

The words of forms.toml have the letters of `_WORD_LETTERS`.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from notesieve.consumer.annotators.layout import Span
from notesieve.consumer.annotators.words import listed
from notesieve.consumer.ner.characters import LINE_ENDS

FORMS_FILE = Path(__file__).with_name("forms.toml")
RULES = tomllib.loads(FORMS_FILE.read_text(encoding="utf-8"))

_WORD_LETTERS = {
    "yes": "Y",
    "no": "N",
    "negative": "G",
    "unknown": "U",
    "relative": "F",
    "denial": "n",
    "other_question": "q",
    "task": "t",
}
_LETTER_OF = {word: _WORD_LETTERS[kind] for kind, words in RULES["words"].items() for word in listed(words)}
_LETTER_OF |= {"[y]": "Y", "[yes]": "Y", "[n]": "G", "[no]": "N"}

TICKED = r"[\[(<{] ?[x✓✔√✗✘×☑•●*■] ?[\])>}]|_+ ?[x✓✔√] ?_+|[☑☒⊠✅■▣◼◉⦿●✓✔√🗹🗷]"
_EMPTY = r"\[[ _\xa0]{0,3}\]|\([ _\xa0]{1,3}\)|[☐□❏❑◻▢⬜]"
_TOKENS = {
    "x": rf"{TICKED}|(?<![^\t| ])(?<!\w )x(?=[\t|]| [ |]|\Z)",
    "o": _EMPTY,
    "blank": r"_{2,}|[○◯✗✘❌]",
    "p": r"[\[(] ?\+{1,3} ?[\])]|⊕",
    "m": r"[\[(] ?[-−–] ?[\])]|⊖",
    "|": r" *(?:[\t|]|\.{3}|…|  |(?:\. ){3})[\t| .…]*",
    # Only phrases need a branch each: a single word is looked up once it is found.
    "word": "(?:{})(?!\\w)".format(
        "|".join(re.escape(word) for word in sorted(_LETTER_OF, key=len, reverse=True) if not word.isalpha())
    )
    + r"|\+/-|\w/\w+|\w+(?:[-'.]\w+)*",
    "+": r"\+",
    "-": r"[-−–—]+",
    ":": r"[:=]",
    "?": r"\?",
    ",": r"[,/]",
    ".": r"[.;]",
    "(": r"[()]",
}
_KINDS = list(_TOKENS)
_TOKEN = re.compile("|".join(f"({pattern})" for pattern in _TOKENS.values()))

# These also stand for a removed name, a bullet or a tick, so each is an empty box only in a note that ticks its like.
_TICK_OF_BLANK = {"_": re.compile(r"_ ?[x✓✔√] ?_"), "○": re.compile("[◉⦿]|● ?(?:yes|no)\\b|○.*●|●.*○")}
_TICK_OF_BLANK |= {"◯": _TICK_OF_BLANK["○"]} | dict.fromkeys("✗✘❌", re.compile("[✓✔√✅]"))

_REPLY = "(?:{})".format("|".join(re.escape(word) for word, letter in _LETTER_OF.items() if letter in "YNGU"))
_BOX = rf"(?:{TICKED}|{_EMPTY}|_{{2,12}}+|[○◯])"
# A question's row takes in the lines below it that hold only its replies.
_REPLIES_BELOW = re.compile(
    rf"(?:\s{{1,20}}+(?:{_BOX} ?{_REPLY}(?: ?[,(:][^\n]*+)?|{_REPLY} ?{_BOX})"
    rf"(?=\s*(?:{_BOX}|{_REPLY} ?{_BOX}|$))){{1,8}}"
    r"|\s{1,20}+(?:(?:a|answer|response): *)?(?:yes|no)(?=[.,]|\s*$)",
    re.MULTILINE,
)
_ASIDES_OF_REPLIES = re.compile(r"\A\s*\w+:|(?<=[a-z])(?:[,:]| \(\w\w).*")
# A line's end, or a full stop. Opening with one class makes the search much faster.
_ROW_END = re.compile(rf"[.{LINE_ENDS}](?:(?<=[a-z]{{3}}\.) (?=[^\s.])|(?<!\.)[{LINE_ENDS}]*)")
_LONGEST_ROW = 2000  # characters. It keeps the time linear in text that never ends a line.
_SIGN_OF_FORM = re.compile(r"[\t|+_\[−–⊕⊖☐-☒□■▣▢◻◼◉⦿●○◯✅✓✔√✗✘❌❏❑⊠⬜🗹🗷]")
_PUNCTUATION_OF_FORM = re.compile(rf"[(:?.-](?:(?<=\()[ x*-]|(?<=-)(?:(?<!\w-)\w|\Z)|(?<!\() ?{_REPLY}\b)")
_SPACE_OF_FORM = re.compile(r" (?: |(?:yes|no|y|n)(?:\Z| ?[,/]))")


class Row(NamedTuple):
    text: str  # in lower case
    shape: str
    places: Sequence[tuple[int, int]]  # each token's start and end in the row's text
    entities: dict[int, Span]  # by their place in the shape


def rows(lower: str, spans: Sequence[Span]) -> Iterator[Row]:
    """Yields the rows that may be part of a form, up to the last span. A row is a line, or a sentence of a line."""
    blanks = _blanks_in(lower)
    start = given = 0
    while given < len(spans):
        row_end = _ROW_END.search(lower, start, start + _LONGEST_ROW)
        end, after = row_end.span() if row_end else (start + _LONGEST_ROW,) * 2
        begun = given
        while begun < len(spans) and spans[begun][0] < after:
            begun += 1
        below = _REPLIES_BELOW.match(lower, end) if begun > given else None
        if below or _may_be_form(lower, start, end):
            row = _read_row(lower, start, end, spans[given:begun], blanks)
            yield _joined(row, below[0], blanks) if below else row
        start, given = after, begun


def _may_be_form(lower: str, start: int, end: int) -> bool:
    """Most rows are prose, and these searches are much cheaper than reading their tokens."""
    return bool(
        _SIGN_OF_FORM.search(lower, start, end)
        or _PUNCTUATION_OF_FORM.search(lower, start, end)
        or _SPACE_OF_FORM.search(lower, start, end)
    )


def _joined(row: Row, below: str, blanks: str) -> Row:
    """Returns the row as if the replies below it stood at its end, unless it has boxes of its own."""
    if "x" in row.shape or "o" in row.shape:
        return row
    text = "\t" + " ".join(_ASIDES_OF_REPLIES.sub("", below).split())
    more = _read_row(text, 0, len(text), (), blanks)
    places = [(len(row.text) + start, len(row.text) + end) for start, end in more.places]
    return Row(row.text + text, row.shape + more.shape, [*row.places, *places], row.entities)


def _blanks_in(lower: str) -> str:
    """Returns the doubtful characters that this note uses as empty boxes."""
    return "".join(blank for blank, tick in _TICK_OF_BLANK.items() if blank in lower and tick.search(lower))


def _read_row(lower: str, start: int, end: int, spans: Sequence[Span], blanks: str) -> Row:
    text = lower[start:end]
    letters: list[str] = []
    places: list[tuple[int, int]] = []
    entities: dict[int, Span] = {}

    def add_tokens(first: int, last: int) -> None:
        for token in _TOKEN.finditer(text, first, last):
            letters.append(_letter(token, blanks, letters[-1] if letters else "|"))
            places.append(token.span())

    done = 0
    for span in spans:
        first, last = span[0] - start, min(span[1], end) - start
        # A NER model may take the N of "Fever: N" for nausea.
        if text[first:last] not in ("n", "y", "x"):
            add_tokens(done, first)
            entities[len(letters)] = span
            letters.append("E")
            places.append((first, last))
            done = last
    add_tokens(done, len(text))
    return Row(text, "".join(letters), places, entities)


def _letter(token: re.Match[str], blanks: str, previous: str) -> str:
    kind = _KINDS[(token.lastindex or 1) - 1]
    if kind == "word":
        return _LETTER_OF.get(token[0], "w")
    if kind == "blank":
        if token[0][0] in blanks and previous != "w":
            return "o"
        return "x" if token[0] in "✗✘" else "w"
    return kind
