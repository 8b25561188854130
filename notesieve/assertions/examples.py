"""Reads short invented notes that are fitted beside a corpus, so that every plain pattern and cue is seen."""

import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

from notesieve.consumer.annotators.assertion.cues import Cues
from notesieve.consumer.annotators.words import listed
from notesieve.corpora.notes import AnnotatedNote, Mention

_MARKED = re.compile(r"\[(?![ xX_✓+-]?\]|\*\*)(?P<mark>[-?^]?)(?P<name>[^]|]+)(?:\|(?P<label>\w+))?\]")  # not a box
_MARKS = {"": "present", "-": "absent", "?": "possible", "^": "family"}
_SLOT = re.compile(r"\$([A-Z])")
# For each slot, its type and the names that fill it in turn. No name then goes with any one assertion.
_FILLINGS = {
    "P": ("problem", "fever, chest pain, asthma, edema, diabetes, pneumonia, bleeding, nausea, CHF, rash, anemia"),
    "M": ("medication", "cisplatin, warfarin, Herceptin, steroids, metformin, FOLFOX, heparin"),
    "R": ("treatment", "chemo, radiation, dialysis, immunotherapy, transfusion"),
    "U": ("surgery", "biopsy, mastectomy, resection, surgery, cholecystectomy"),
    "X": ("test", "CT, CBC, echo, MRI, urine culture, colonoscopy, TSH"),
    "T": ("tumor", "breast cancer, metastasis, malignancy, colon ca, tumor"),
    "H": ("histology", "melanoma, adenocarcinoma, lymphoma, DCIS, carcinoma"),
    "B": ("biomarker", "HER2, EGFR, BRCA2, PD-L1, KRAS"),
}
_FRAMES = {
    "negation": ("{cue} [-$P].", "{cue} [-$M].", "{cue} [-$R] or [-$U]."),
    "negated": ("[-$P] {cue}.", "[-$M] {cue}."),
    "hedge": ("{cue} [?$P].", "[$P], {cue} [?$T]."),
    "relative": ("{cue} had [^$P].", "{cue} - [^$T]"),
    "kin": ("{cue}, [^$P].", "{cue} [^$T]"),
    "inert": ("{cue} in [$P].",),
}


def examples(cues: Cues) -> Iterator[AnnotatedNote]:
    lines = Path(__file__).with_name("examples.txt").read_text(encoding="utf-8").splitlines()
    written = [line.replace(r"\n", "\n").replace(r"\t", "\t") for line in lines if line and not line.startswith("# ")]
    framed = [frame.format(cue=cue) for cue, kind in cues.kinds.items() for frame in _FRAMES.get(kind, ())]
    fillings = {
        slot: cycle([f"{name}|{label}" for name in listed(names)]) for slot, (label, names) in _FILLINGS.items()
    }
    for marked in written + framed:
        yield parse_marked(_SLOT.sub(lambda slot: next(fillings[slot[1]]), marked))


def parse_marked(marked: str, label: str = "problem") -> AnnotatedNote:
    """Reads `No [-fever], takes [aspirin|medication].`"""
    text, mentions, done = "", [], 0
    for found in _MARKED.finditer(marked):
        text += marked[done : found.start()]
        end = len(text) + len(found["name"])
        mentions.append(Mention(len(text), end, found["label"] or label, _MARKS[found["mark"]]))
        text += found["name"]
        done = found.end()
    return AnnotatedNote(marked, "examples", text + marked[done:], tuple(mentions))
