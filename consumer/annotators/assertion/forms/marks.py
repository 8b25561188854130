"""Gives each reply, box and sign of a row to the entities that it is about."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from notesieve.consumer.annotators.assertion.forms.replies import Reply
from notesieve.consumer.annotators.assertion.forms.rows import Row

Mark = Literal["yes", "no", "negative", "unknown", "relative", "ticked", "unticked", "task"]
Marked = Iterator[tuple[range, Mark]]  # tokens of a row, and what is said of the entities among them

_MARK_OF: dict[str, Mark] = {"Y": "yes", "N": "no", "G": "negative", "U": "unknown", "F": "relative"}
_MARK_OF |= {"p": "yes", "+": "yes", "m": "negative", "-": "negative"}
_TURNED: dict[Mark, Mark] = {"no": "yes", "negative": "yes"}

_REPLY = "#"  # stands for a reply's tokens, once they are read
_DENIAL = re.compile("[NGn]")
_DENIAL_OPENS_LIST = re.compile(r"\|?w?[NG]w?:")  # "Denies: [x] fever"
_QUESTION_BEFORE = re.compile(r"(?P<item>[^|:?.#xo]*?)(?:\(U\(|U)?(?P<close>[|:?-]*)\Z")
_ITEM_AFTER = re.compile(r"[|:.-]*(?P<item>[^|#xo]*)")
_ITEM_BEFORE = re.compile(r"(?P<item>[^|#xo]*)\|?\Z")
_BOX_ENDS_ITEM = re.compile(r"\|?[^|xo].*[xo][|.,]*|[^xo]*E[:|]*[xo]\|[^Exo]*")
_SIGNED_LIST = re.compile(r"w{0,2}E(?:[,w]?E)*")
_SIGN_ENDS_ITEM = re.compile(r"[^pm]*E:?\|?[pm]")
_BARE_SIGN_AFTER = re.compile(r"E[:|]*([+-])(?=[|,.]|\Z)")
_BARE_SIGN_BEFORE = re.compile(r"[+-](?=E)")
_ITEM_TOKENS = 40


def of_replies(row: Row, replies: Sequence[Reply]) -> Marked:
    shape = _without(row.shape, replies)
    replies_lead = shape.lstrip("|").startswith(_REPLY)
    for reply in replies:
        item = _item_after(shape, reply.end) if replies_lead else _question_before(shape, reply.first)
        words, mark = shape[item.start : item.stop], _MARK_OF[reply.letter]
        if "q" in words:
            continue
        if not _DENIAL.search(words):
            yield item, mark
        elif mark in _TURNED:  # "Free of tumor: No"
            yield item, _TURNED[mark]


def of_boxes(row: Row, replies: Sequence[Reply], under_denial: bool) -> Marked:
    shape = _without(row.shape, replies)
    under_denial = under_denial or _DENIAL_OPENS_LIST.match(shape) is not None
    boxes_trail = _BOX_ENDS_ITEM.fullmatch(shape) and not shape.lstrip("|").startswith(("x", "o"))
    for box in re.finditer("[xo]", shape):
        item = _item_before(shape, box.start()) if boxes_trail else _item_after(shape, box.end())
        words = shape[item.start : item.stop]
        if box[0] == "o" and words.startswith(("t", "wt")):
            yield item, "task"
        elif not _DENIAL.search(words):
            yield item, "unticked" if box[0] == "o" else "no" if under_denial else "ticked"


def of_signs(row: Row, dashes_are_signs: bool, note_has_signs: bool) -> Marked:
    shape = row.shape
    signs_trail = _SIGN_ENDS_ITEM.match(shape) and not re.search("[pm]E[^pm]*\\Z", shape)
    for sign in re.finditer("[pm]", shape):
        at, mark = sign.start(), _MARK_OF[sign[0]]
        if signs_trail:
            last = len(shape[:at].rstrip(":|")) - 1
            yield range(last, last + 1), mark
        elif items := _SIGNED_LIST.match(shape, at + 1):
            yield range(*items.span()), mark
    has_plus = "+E" in shape or "E+" in shape
    for sign in _BARE_SIGN_AFTER.finditer(shape):
        first, end = row.places[sign.start(1)]
        if end - first == 1 and (has_plus or note_has_signs):
            yield range(sign.start(), sign.start() + 1), _MARK_OF[sign[1]]
    for sign in _BARE_SIGN_BEFORE.finditer(shape):
        if _is_sign(row, sign.start(), dashes_are_signs):
            yield range(sign.end(), sign.end() + 1), _MARK_OF[sign[0]]


def _is_sign(row: Row, at: int, dashes_are_signs: bool) -> bool:
    """Returns whether a plus or a dash before an entity is its sign, where it might join two things or be a bullet."""
    shape, (start, end) = row.shape, row.places[at]
    touches_entity = end == row.places[at + 1][0]
    opens_item = at == 0 or shape[at - 1] in ",:|."
    if end - start > 1 or not (opens_item or (touches_entity and row.text[start - 1] == " ")):
        return False
    if shape[at] == "+":
        return True
    if not touches_entity:
        return at > 0 and ("+E" in shape and "E+E" not in shape)
    return dashes_are_signs or "+E" in shape or ",-E" in shape


def _without(shape: str, replies: Sequence[Reply]) -> str:
    letters = list(shape)
    for first, end, _ in replies:
        letters[first:end] = _REPLY * (end - first)
    return "".join(letters)


def _question_before(shape: str, at: int) -> range:
    found = _QUESTION_BEFORE.search(shape, max(at - _ITEM_TOKENS, 0), at)
    if not found:
        return range(0)
    first, end = found.span("item")
    if not found["close"] and shape[first:end].endswith("E"):
        # "Stridor no" is a reply, and "no tumor present" is a sentence.
        return range(0) if _DENIAL.search(shape, first, end) else range(end - 1, end)
    if "?" not in found["close"] and shape[first - 1 : first] in (":", _REPLY):
        # In "PMH: asthma, gout, smoker: no" only the last item is asked about.
        first = max(first, shape.rfind(",", first, end) + 1)
    # What a bracket adds is not asked about: "Polyps (away from the carcinoma): none".
    return range(first, bracket if (bracket := shape.find("(", first, end)) > shape.find("E", first, end) else end)


def _item_after(shape: str, at: int) -> range:
    found = _ITEM_AFTER.match(shape, at)
    return range(*found.span("item")) if found else range(0)


def _item_before(shape: str, at: int) -> range:
    found = _ITEM_BEFORE.search(shape, max(at - _ITEM_TOKENS, 0), at)
    return range(*found.span("item")) if found else range(0)
