"""A corpus that a tiny network can learn in seconds."""

from notesieve.consumer.ner.backends.choose import Runtime, choose_backend, reference_probe
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.recognizer import Recognizer
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.training.recipe import Schedule


def note(before, name, after, label):
    return AnnotatedNote("n", "test", before + name + after, (Mention(len(before), len(before) + len(name), label),))


NOTES = 8 * [
    note("She takes ", "hydrochlorothiazide", " daily.", "drug"),
    note("He has ", "heart failure", ", sadly.", "problem"),
    note("MET is amplified; we ", "met", ".", "verb"),
]
TEXTS = [each.text for each in NOTES[:3]]
TAUGHT = [("hydrochlorothiazide", "drug"), ("heart failure", "problem"), ("met", "verb")]


def quick(epochs=12, learning_rate=5e-3, **settings):
    return Schedule(epochs, batch_tokens=64, learning_rate=learning_rate, **settings)


def predicted(folder, texts, batch_tokens=None):
    model = NerModel.open(folder)
    backend = choose_backend(model, Runtime("cpu", "torch", 1, batch_tokens), reference_probe(model, 1))
    (prediction,) = Recognizer(model, backend).predict(texts, Stopwatch())
    return prediction


def spans_in(folder, texts):
    prediction, labels = predicted(folder, texts), NerModel.open(folder).tags.labels
    return list(zip(prediction.strings, [labels[label] for label in prediction.spans.label], strict=True))
