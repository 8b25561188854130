"""Turns a draft's spans into mentions that a tagger can learn: whole, in order, and never overlapping."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from notesieve.corpora.drafts import CorpusDraft, DraftSpan, in_code_points, is_aligned
from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.corpora.report import Irregularity, ReadingReport


class _Candidate(NamedTuple):
    mention: Mention
    discontinuous: bool
    place: str


def flatten(draft: CorpusDraft, types: Mapping[str, str] | None, report: ReadingReport) -> AnnotatedNote:
    """Types are selected first, so that a span never gives way to one that is then left out."""
    report.types.update(span.label for span in draft.spans)
    report.unselected += sum(types is not None and span.label not in types for span in draft.spans)
    mentions = _without_overlaps(list(_candidates(draft.spans, draft.text, types, report)), len(draft.text), report)
    lookalikes = [candidate.mention for candidate in _candidates(draft.lookalikes, draft.text, types, report)]
    return AnnotatedNote(draft.note_id, draft.source, draft.text, _in_order(mentions), _in_order(lookalikes))


def _candidates(
    spans: Sequence[DraftSpan], text: str, types: Mapping[str, str] | None, report: ReadingReport
) -> Iterator[_Candidate]:
    for given, span in zip(spans, in_code_points(spans, text), strict=True):
        label = span.label if types is None else types.get(span.label)
        if label is None:
            continue
        if not is_aligned(span, text):
            report.add(Irregularity.MISALIGNED, span.place)
            continue
        pieces = sorted(span.pieces)
        start, end = pieces[0][0], max(end for _, end in pieces)
        covered = text[start:end]
        start, end = end - len(covered.lstrip()), start + len(covered.rstrip())
        # brat writes a span that crosses a line break as pieces too.
        discontinuous = any(text[left[1] : right[0]].strip() for left, right in pairwise(pieces))
        for irregularity, applies in (
            (Irregularity.RECOUNTED, span.pieces != given.pieces),
            (Irregularity.DISCONTINUOUS, discontinuous),
            (Irregularity.PADDED, end - start < len(covered)),
            (Irregularity.INSIDE_WORD, _splits_word(text, start) or _splits_word(text, end)),
        ):
            if applies:
                report.add(irregularity, span.place)
        mention = Mention(start, end, label, span.assertion, span.attributes, span.means, span.codes)
        yield _Candidate(mention, discontinuous, span.place)


def _without_overlaps(candidates: Sequence[_Candidate], length: int, report: ReadingReport) -> list[Mention]:
    """The longest wins, but a discontinuous span, which covers words that aren't its own, yields to any whole one."""

    def precedence(candidate: _Candidate) -> tuple[bool, int, int, str]:
        mention = candidate.mention
        return candidate.discontinuous, mention.start - mention.end, mention.start, mention.label

    kept: dict[tuple[int, int, str], Mention] = {}
    taken = bytearray(length)
    for mention, _, place in sorted(candidates, key=precedence):
        key = (mention.start, mention.end, mention.label)
        if key in kept:
            report.add(Irregularity.DUPLICATE, place)
        elif any(taken[mention.start : mention.end]):
            report.add(Irregularity.OVERLAPPING, place)
        else:
            kept[key] = mention
            taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
    return list(kept.values())


def _splits_word(text: str, position: int) -> bool:
    return 0 < position < len(text) and text[position - 1 : position + 1].isalpha()


def _in_order(mentions: Sequence[Mention]) -> tuple[Mention, ...]:
    return tuple(sorted(mentions, key=lambda mention: (mention.start, mention.end, mention.label)))
