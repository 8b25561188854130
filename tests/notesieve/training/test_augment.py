import random
import re
from difflib import SequenceMatcher

from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.training.augment import roughen

TEXT = "Seen by [**Name**] for heart failure, and started on hydrochlorothiazide twice daily.\n" * 20
MENTIONS = tuple(Mention(*found.span(), "name") for found in re.finditer("heart failure|hydrochlorothiazide", TEXT))
NOTE = AnnotatedNote("n", "test", TEXT, MENTIONS)


def test_mentions_follow_their_words_through_every_kind_of_damage():
    for seed in range(20):
        rough = roughen(NOTE, 1, random.Random(seed))
        assert rough.text != TEXT
        for old, new in zip(MENTIONS, rough.mentions, strict=True):
            name = rough.text[new.start : new.end]
            assert name == name.strip()
            assert not rough.text[new.start - 1].isalnum() and not rough.text[new.end].isalnum()
            assert SequenceMatcher(None, TEXT[old.start : old.end], name.lower()).ratio() > 0.7


def test_a_share_of_zero_leaves_the_note_alone():
    assert roughen(NOTE, 0, random.Random(0)) is NOTE
