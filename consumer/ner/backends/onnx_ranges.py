"""Measures how large a model's activations get, for the static graph's scales.

The sample is a few lines of a note, and tokens drawn from the whole vocabulary. Real notes give scales that are no
better, so any bundle can be served, and the scales hold nothing of a patient's. The probe's text is kept out of it.
"""

import random

import numpy as np

from notesieve.consumer.ner.backends.bert import Affine, Bert
from notesieve.consumer.ner.backends.onnx_graph import DynamicGraph
from notesieve.consumer.ner.backends.onnx_runtime import feed, open_session
from notesieve.consumer.ner.backends.onnx_static import Range
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.tokens import tokenize
from notesieve.consumer.ner.windows import Windows, frame

_LINES = (
    "Stable.",
    "FINAL DIAGNOSIS:\nA. LUNG, UPPER LOBE, WEDGE RESECTION: ADENOCARCINOMA, POORLY DIFFERENTIATED, 2.4 CM (pT1c).",
    "67 y/o M w/ h/o CHF, T2DM, CKD3 p/w SOB x3d. denies CP, n/v. BP 148/90, Hgb 9.1, Cr 1.8. cont lasix 40 bid",
    "Her mother had ovarian cancer, and she carries a BRCA1 variant. After the mastectomy she began radiotherapy.",
    "The patient was seen again in the spring, and he says that the pain in his knee is much better than it was.",
    "ER: positive (95%)   PR: negative   Ki-67: 30%\n- [x] paclitaxel 80 mg/m2 IV weekly, 12/03/2024 ____",
)
_DRAWN_LINES, _DRAWN_TOKENS = 12, 40


class _ShowingInputs(DynamicGraph):
    def linear(self, value: str, layer: Affine) -> str:
        self.give(value)
        return super().linear(value, layer)


def measure_ranges(model: NerModel, bert: Bert) -> list[Range]:
    session, windows = open_session(_ShowingInputs(bert).build().SerializeToString()), _sample(model)
    lows, highs = [], []
    for positions in np.split(np.arange(len(windows.ids)), windows.bounds[1:-1]):
        *inputs, _logits = session.run(None, feed(windows.ids[None, positions], windows.types[None, positions]))
        lows.append([each.min(axis=(0, 1)) for each in inputs])
        highs.append([each.max(axis=(0, 1)) for each in inputs])
    by_layer = zip(zip(*lows, strict=True), zip(*highs, strict=True), strict=True)
    return [Range(np.min(low, axis=0), np.max(high, axis=0)) for low, high in by_layer]


def _sample(model: NerModel) -> Windows:
    chance, vocabulary = random.Random(0), range(model.tokenizer.get_vocab_size())
    drawn = model.tokenizer.decode_batch([chance.choices(vocabulary, k=_DRAWN_TOKENS) for _ in range(_DRAWN_LINES)])
    windows, _ = frame(tokenize(model.tokenizer, [*_LINES, *drawn]), model.framing)
    return windows
