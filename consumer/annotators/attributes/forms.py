"""Reads the layouts in which nearness misleads: tick boxes, legends, lists, and values in the order of their names.

The patterns here read tokens' symbols, to which senses.py has the key.
"""

import re
from collections.abc import Iterator

from notesieve.consumer.annotators.attributes.senses import CELL, LINE, TICKED, UNTICKED
from notesieve.consumer.annotators.attributes.tokens import Tokens

_LINE_OF_BOXES = re.compile(rf"(?<={LINE})[^{LINE}{TICKED}{UNTICKED}]*+[{TICKED}{UNTICKED}][^{LINE}]*")
_OPTION_AFTER_BOX = re.compile(rf"{UNTICKED}{CELL}?[^{TICKED}{UNTICKED}{CELL};]*")
_OPTION_BEFORE_BOX = re.compile(rf"(?<![^{TICKED}{UNTICKED}{LINE}:])[^{TICKED}{UNTICKED}:]*+:?{CELL}?{UNTICKED}")
_LEGEND = re.compile(r"(?<=[.\n])(?:§:[^.\n]*|[^.\n≡]*+≡[^.\n]*)")
_SCALE = re.compile(r"(?:o:?=?[bg%s][,.;]?){2,5}|(?:[bgn%s]=?_?o(?:k[ew])?[,.;]){1,4}[bgn%s]=?_?o")
_ROW_OF_NAMES = re.compile(
    rf"(?<={LINE})[{CELL}wkt_#]{{0,5}}[BX](?:[{CELL}/w]{{0,3}}[BX]){{1,30}}[{CELL}w]{{0,4}}(?={LINE})"
)
_RULE = re.compile(rf"[-=~+:{CELL}]{{3,}}{LINE}")
_NAMES_THEN_VALUES = re.compile(
    r"(?<![BX])(?P<names>[BX](?:\([BX]\))?(?:[,/&]{1,2}_?[BX](?:\([BX]\))?){1,7})[_k:]{0,4}"
    r"(?P<values>[nbgq%vds](?:[,/&]{1,2}[nbgq%vds]){1,7}),?"
)
_NAME = re.compile(r"[BX](?:\([BX]\))?")
_CELL_OF_VALUE = re.compile(r"[nbgq%vdso][h*]?|(?<=\t)[-+](?=[\t\n])")


def unticked(tokens: Tokens) -> set[int]:
    """Returns the tokens of the options that a form prints and nobody chose."""
    passed_over: set[int] = set()
    if UNTICKED in tokens.symbols:
        for line in _LINE_OF_BOXES.finditer(tokens.symbols):
            shape = line[0].strip(CELL + ".")
            boxes_trail = shape[-1] in (TICKED, UNTICKED) and shape[0] not in (TICKED, UNTICKED)
            options = _OPTION_BEFORE_BOX if boxes_trail else _OPTION_AFTER_BOX
            for option in options.finditer(tokens.symbols, *line.span()):
                passed_over.update(range(*option.span()))
    return passed_over


def legends(tokens: Tokens) -> set[int]:
    """Returns the tokens that explain a scale, as in `Negative <1%, Positive >=1%`."""
    explained = {at for found in _LEGEND.finditer(tokens.symbols) for at in range(*found.span())}
    for scale in _SCALE.finditer(tokens.symbols):
        steps = range(*scale.span())
        if {("result", "positive"), ("result", "negative")} <= {each for at in steps for each in tokens.readings[at]}:
            explained.update(steps)
    return explained


def _list_of(name: str, separator: str) -> str:
    item = rf"_?{name}(?:w?\((?:{name}|w)\))?"  # with its second name, if it has one in brackets
    missed = rf"_?(?:{separator}_?ww?){{0,2}}?"  # a word or two between commas may be a name that the model missed
    # Only "and" or a slash carries a list on after "and": in "loss of A and B, C retained" there are two.
    return rf"(?={name}){item}(?:{missed}{separator}{item})*+(?:{missed},?&{item}(?:/{item})*+)*+"


_LISTS = re.compile("|".join((_list_of("B", "[,/]"), _list_of("X", "[,/]"), _list_of("[MR]", "[,/+]"))))


def lists(tokens: Tokens) -> dict[int, tuple[int, int]]:
    """Returns the first and the last token of the list that each name stands in.

    What is said of a list is said at its ends.
    """
    symbols = tokens.symbols
    ends: dict[int, tuple[int, int]] = {}
    for found in _LISTS.finditer(symbols):
        start, end = found.span()
        # In "unmutated IGHV, trisomy 12 present" each name has its own result.
        is_two_clauses = symbols[start - 1] == "o" and symbols[end] in "oj" and "&" not in found[0] and "," in found[0]
        if end - start > 1 and not is_two_clauses:
            ends |= dict.fromkeys(range(start, end), (start, end - 1))
    return ends


def values_by_order(tokens: Tokens) -> dict[int, list[int]]:
    """Returns the tokens that belong to a name because they come in its place in a row."""
    owned: dict[int, list[int]] = {}
    for name, token in (*_in_columns(tokens.symbols), *_in_turn(tokens)):
        owned.setdefault(name, []).append(token)
    return owned


def _in_columns(symbols: str) -> Iterator[tuple[int, int]]:
    """Reads a table whose names head its columns, for as long as its rows fill every column."""
    for header in _ROW_OF_NAMES.finditer(symbols):
        names = [at for at in range(*header.span()) if symbols[at] in "BX"]
        has_row_labels = symbols[header.start()] not in "BX"
        start = header.end() + 1
        if rule := _RULE.match(symbols, start):
            start = rule.end()
        while (end := symbols.find(LINE, start)) > start and not any(map(str.isupper, symbols[start:end])):
            cells = [range(*cell.span()) for cell in _CELL_OF_VALUE.finditer(symbols, start, end)]
            if has_row_labels and len(cells) == len(names) + 1 and cells[0].start == start:
                del cells[0]
            if len(cells) != len(names):
                break
            yield from ((name, token) for name, cell in zip(names, cells, strict=True) for token in cell)
            start = end + 1


def _in_turn(tokens: Tokens) -> Iterator[tuple[int, int]]:
    """Reads `BUN/Cr 22/1.1`, and `AST and ALT were 30 and 41, respectively`."""
    symbols = tokens.symbols
    for found in _NAMES_THEN_VALUES.finditer(symbols):
        names = list(_NAME.finditer(symbols, *found.span("names")))
        values = [at for at in range(*found.span("values")) if symbols[at] not in ",/&"]
        is_marked = "/" in found["values"] or tokens.words[found.end()] == "respectively"
        if is_marked and len(names) == len(values):
            for name, value in zip(names, values, strict=True):
                yield from ((at, value) for at in range(name.start(), name.end(), 2))
