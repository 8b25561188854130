"""Gives stages and grades their standard spelling, with the slips of scanned reports mended."""

import re
import unicodedata
from collections.abc import Iterator

from notesieve.consumer.results import Attribute, Entity

# A scanner reads 1 as l or I, and 0 as O. The patterns read lower-case text.
_CATEGORY = re.compile(
    r"""(?P<prefix>(?:[yram]{0,2}[cp]|[yru]|y?mr)?(?:\(m\))?)[ .]{0,2}(?:
        t\ ?(?P<t>is|a|x|[0o]|[1-4li](?:mic?|[a-d][1-3]?)?)
      | n\ ?(?P<n>x|[0o]|[1-3li](?:mic?|\ ?\(mic?\)|[a-c])?)
      | m\ ?(?P<m>x|[0o]|[1li][a-d]?)
    )(?:\ ?\([^()]{1,8}\))?(?=[cpy]{0,2}[nmg]|[lvrs][\dxo]|[^a-z\d]|\Z)""",
    re.VERBOSE,
)
_ROMAN = r"[il1]v|[il1]{1,3}"
_GROUP = re.compile(rf"(?<![a-z\d])(?P<numeral>{_ROMAN}|[0-4])[ -]?(?P<letter>is|[a-c][1-3]?|[es])?(?![a-z\d])")
_WORDED_NUMBERS = {"one": "1", "two": "2", "three": "3", "four": "4"}
_NUMERALS = {"0": "0", "1": "I", "2": "II", "3": "III", "4": "IV"}
_DIGITS = {numeral: digit for digit, numeral in _NUMERALS.items()}
_BEFORE_GROUP = re.compile(r"stag(?:e|ing)|stg|figo|group|ajcc|iss\b")
# A form can print the letter in the field's name, as in "Primary tumor (pT): 2a".
_FIELD_OF_CATEGORY = re.compile(r"(?<![a-z])(y?[cp]?[tnm])(?:\)|\ stage|\ category)?[:= .]{1,4}\Z")
_OTHER_SCALES = re.compile(r"clark|level|bclc|child|binet|rai\b|dukes|breslow")
_ALTERNATIVE = re.compile(rf"\ ?(?:[-–/~]|to|or)\ ?(?:stage |grade |g)?(?:{_ROMAN}|\d)[a-c]?(?![a-z\d])")
_BASIS_WORD = re.compile(
    r"\b(?:(?P<clinical>clinical(?:ly)?|c(?=-? ?stage))|(?P<pathological>patholog\w+|p(?=-? ?stage)))"
)
_BASIS_BEFORE = re.compile(
    r"\b(?:(?P<clinical>clinical)|(?P<pathological>pathologic(?:al)?))(?: stag(?:e|ing))?[: ]{1,3}\Z"
)
_BASES = {"c": "clinical", "p": "pathological"}

_GLEASON = re.compile(r"(?<!\d)([1-5])[ .]{0,2}\+[ .]{0,2}([1-5])(?!\d)")
_NOT_A_GRADE = re.compile(r"gleason|pattern|group|\bgg")
_SCORE = re.compile(r"score|points|(?:/|of) ?9")
_GRADE = re.compile(rf"(?:(?<![a-z\d])|(?<=\bg)|(?<=\bnhg)|(?<=grade))({_ROMAN}|[1-4])[ab]?(?![a-z\d])")
_OUT_OF = re.compile(r" ?(?:/|of|out of) ?(?:[34]|iii|iv)\b")
_GRADE_WORDS = {
    "low": re.compile(r"\blow\b|\blg\b"),
    "intermediate": re.compile(r"\bintermediate"),
    "high": re.compile(r"\bhigh\b|\bhg\b"),
    "1": re.compile(r"\bwell\b"),
    "2": re.compile(r"\bmod(?:erate(?:ly)?)?\b"),
    "3": re.compile(r"\bpoor(?:ly)?\b"),
    "4": re.compile(r"\bundiff"),
}
_LONGEST = 120
_FIELD = 30  # the characters before a span that can hold the name of its field


def stage_attributes(entity: Entity, lower: str) -> list[Attribute]:
    text = unicodedata.normalize("NFKC", lower[entity.start : entity.end][:_LONGEST])
    before = lower[max(0, entity.start - _FIELD) : entity.start]
    if text[:1].isdigit() and (field := _FIELD_OF_CATEGORY.search(before)):
        text = field[1] + text
    codes = list(_categories(text.replace("ajcc", " ")))
    facts = {}
    for name in "tnm":
        values = {name.upper() + _mended(code[name]) for code in codes if code[name]}
        if len(values) == 1:
            facts[name] = values.pop()
    if group := _group(text, before):
        facts["group"] = group
    bases = {basis for code in codes for letter, basis in _BASES.items() if letter in code["prefix"]}
    if not bases and (word := _BASIS_WORD.search(text) or _BASIS_BEFORE.search(before)):
        bases = {word.lastgroup or ""}
    if facts and bases:
        # In "pT2 pN0 cM0" the stage as a whole is pathological.
        facts["basis"] = "pathological" if "pathological" in bases else "clinical"
    return [Attribute(name, value, entity.start, entity.end) for name, value in facts.items()]


def _categories(text: str) -> Iterator[re.Match[str]]:
    """Yields the T, N and M codes that open a word or follow each other, less any choice such as `T2-3`."""
    end = 0
    for code in _CATEGORY.finditer(text):
        start = code.start() + len(code[0]) - len(code[0].lstrip(" ."))
        if start == end or not text[start - 1].isalpha():
            end = code.end()
            if not _ALTERNATIVE.match(text, end) and text[end : end + 2] not in ("/t", "-t"):
                yield code


def _mended(category: str) -> str:
    if category in ("is", "a"):
        return category
    return {"l": "1", "i": "1", "o": "0", "x": "X"}.get(category[0], category[0]) + re.sub(
        r"[ ()]", "", category[1:]
    ).replace("mic", "mi")


def _group(text: str, before: str) -> str | None:
    """Returns the stage group, which stands alone or after a word that announces it."""
    if _OTHER_SCALES.search(before[-12:] + text):
        return None
    *announced, rest = _BEFORE_GROUP.split(text)
    rest = _with_digits(rest).lstrip(" :.-")
    group = _GROUP.match(rest) if announced else _GROUP.fullmatch(rest)
    if group is None or _ALTERNATIVE.match(rest, group.end()):
        return None
    # L1 is lymphatic invasion, and not a scanned II.
    if not announced and group["numeral"].strip("iv") and (rest == "l1" or not _BEFORE_GROUP.search(before)):
        return None
    letter = group["letter"] or ""
    return _roman(group["numeral"]) + (letter if letter == "is" else letter.upper())


def grade_attributes(entity: Entity, lower: str) -> list[Attribute]:
    text = lower[entity.start : entity.end][:_LONGEST]
    if patterns := _GLEASON.search(text):
        start, end = patterns.span()
        return [Attribute("gleason", f"{patterns[1]}+{patterns[2]}", entity.start + start, entity.start + end)]
    field = lower[max(0, entity.start - _FIELD) : entity.start] if len(text) < 4 else ""
    grade = None if _NOT_A_GRADE.search(field + text) else _grade(_with_digits(text))
    return [Attribute("grade", grade, entity.start, entity.end)] if grade else []


def _grade(text: str) -> str | None:
    number = _GRADE.search(text)
    if number and not _SCORE.search(text[: number.end() + 5]):
        is_choice = _ALTERNATIVE.match(text, number.end()) and not _OUT_OF.match(text, number.end())
        return None if is_choice else _DIGITS[_roman(number[1])]
    grades = [grade for grade, words in _GRADE_WORDS.items() if words.search(text)]
    if len(grades) != 1:
        return None
    return "intermediate" if grades == ["2"] and "grade" in text and "diff" not in text else grades[0]


def _roman(numeral: str) -> str:
    return _NUMERALS.get(numeral) or numeral.replace("l", "i").replace("1", "i").upper()


def _with_digits(text: str) -> str:
    return " ".join(_WORDED_NUMBERS.get(word, word) for word in text.split())
