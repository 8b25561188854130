"""Reads the two layouts in which nearness misleads: tick boxes, and values that stand under their names."""

import re

from notesieve.consumer.annotators.attributes.tokens import CELL, LINE, TICKED, UNTICKED, Tokens

_LINE_OF_BOXES = re.compile(rf"(?<={LINE})[^{LINE}{TICKED}{UNTICKED}]*+[{TICKED}{UNTICKED}][^{LINE}]*")
_OPTION_AFTER_BOX = re.compile(rf"{UNTICKED}{CELL}?[^{TICKED}{UNTICKED}{CELL};]*")
_OPTION_BEFORE_BOX = re.compile(rf"(?<![^{TICKED}{UNTICKED}{LINE}:])[^{TICKED}{UNTICKED}:]*+:?{CELL}?{UNTICKED}")
_ROW_OF_NAMES = re.compile(
    rf"(?<={LINE})[{CELL}wkt_]{{0,4}}[BX](?:[{CELL}/w]{{0,3}}[BX]){{1,30}}[{CELL}w]{{0,4}}(?={LINE})"
)
_RULE = re.compile(rf"[-=~+:{CELL}]{{3,}}{LINE}")
_CELL_OF_VALUE = re.compile(r"[nbgq%vdso][h*]?|(?<=\t)[-+](?=[\t\n])")


def unticked(tokens: Tokens) -> set[int]:
    """The tokens of the options that a form prints and nobody chose."""
    passed_over: set[int] = set()
    if UNTICKED in tokens.symbols:
        for line in _LINE_OF_BOXES.finditer(tokens.symbols):
            shape = line[0].strip(CELL + ".")
            boxes_trail = shape[-1] in (TICKED, UNTICKED) and shape[0] not in (TICKED, UNTICKED)
            options = _OPTION_BEFORE_BOX if boxes_trail else _OPTION_AFTER_BOX
            for option in options.finditer(tokens.symbols, *line.span()):
                passed_over.update(range(*option.span()))
    return passed_over


def columns(tokens: Tokens) -> dict[int, list[int]]:
    """For each name that heads a column, the tokens under it. Only rows that fill every column are read."""
    symbols = tokens.symbols
    under: dict[int, list[int]] = {}
    for header in _ROW_OF_NAMES.finditer(symbols):
        names = [at for at in range(*header.span()) if symbols[at] in "BX"]
        start = header.end() + 1
        if rule := _RULE.match(symbols, start):
            start = rule.end()
        while (end := symbols.find(LINE, start)) > start and not any(map(str.isupper, symbols[start:end])):
            cells = [range(*cell.span()) for cell in _CELL_OF_VALUE.finditer(symbols, start, end)]
            if len(cells) != len(names):
                break
            for name, cell in zip(names, cells, strict=True):
                under.setdefault(name, []).extend(cell)
            start = end + 1
    return under
