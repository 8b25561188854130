"""Says what counts against an entity, feature by feature, in plain words."""

from typing import NamedTuple


class Doubt(NamedTuple):
    """The sentence is true of an entity whose feature lies on the side `op` of `bound`."""

    feature: str
    op: str
    bound: float
    sentence: str


_RARE, _SELDOM, _HALF, _NOTABLE, _SHORT_OF_SURE, _CLOSE_MARGIN = 3, 0.4, 0.5, 0.05, 0.8, 2

# By subject, and within one the most telling first. A subject's doubts say much the same, so one of them is enough.
DOUBTS = {
    "type": (
        Doubt("Span_other_type_prob", ">", _NOTABLE, "It may be of a type other than {label} ({percent})"),
        Doubt("Note_other_type_count", ">", 0, "Elsewhere in the note the same string was given another type"),
        Doubt("Lexicon_phrase_as_other_type_share", ">", 0.1, "The training notes also give this string another type"),
        Doubt("Lexicon_known_name_of_other_type", ">", 0, "It is a known name of another type"),
    ),
    "start": (
        Doubt("Span_starts_earlier_prob", ">", _NOTABLE, "The name may start a word earlier ({percent})"),
        Doubt("Span_word_before_type_prob", ">", _NOTABLE, "The word before it may be {label} too ({percent})"),
        Doubt("Span_word_before_entity_prob", ">", _NOTABLE, "The word before it may be in an entity ({percent})"),
        Doubt("Span_starts_later_prob", ">", _NOTABLE, "A name may start inside it ({percent})"),
        Doubt("Lexicon_word_before_inside_share", ">", _HALF, "In training, the word before it was often {label}"),
        Doubt("Lexicon_pair_before_inside_share", ">", _HALF, "In training, such a name often started earlier"),
    ),
    "end": (
        Doubt("Span_ends_later_prob", ">", _NOTABLE, "The name may go on into the next word ({percent})"),
        Doubt("Span_word_after_entity_prob", ">", _NOTABLE, "The word after it may be in an entity ({percent})"),
        Doubt("Span_ends_in_symbol", ">", 0, "It ends in punctuation"),
        Doubt("Span_crosses_line", ">", 0, "It runs over the end of a line"),
        Doubt("Lexicon_word_after_inside_share", ">", _HALF, "In training, the word after it was often {label}"),
        Doubt("Lexicon_pair_after_inside_share", ">", _HALF, "In training, such a name often went on"),
        Doubt("Lexicon_known_name_with_another_word", ">", 0, "With a word beside it, it makes a known name"),
        Doubt("Span_words", ">", 2, "It has {count} words, and longer names more often have a wrong edge"),
    ),
    "confidence": (
        Doubt("Span_joint_prob", "<=", _SHORT_OF_SURE, "The model gives this exact span a probability of {percent}"),
        Doubt("Span_no_entity_prob", ">", _NOTABLE, "It may be no entity, in whole or in part ({percent})"),
        Doubt("Span_weakest_word_prob", "<=", _SHORT_OF_SURE, "The model's confidence in it falls to {percent}"),
        Doubt("Span_mean_prob", "<=", _SHORT_OF_SURE, "The model's confidence in it averages {percent}"),
        Doubt("Span_weakest_piece_type_prob", "<=", _SHORT_OF_SURE, "Part of it looks just {percent} like {label}"),
        Doubt("Note_mean_joint_prob", "<=", _SHORT_OF_SURE, "In this note the model is {percent} sure of this string"),
        Doubt("Span_least_margin", "<=", _CLOSE_MARGIN, "Another reading of it is close behind"),
        Doubt("Span_first_word_margin", "<=", _CLOSE_MARGIN, "Another reading of its start is close behind"),
        Doubt("Span_last_word_margin", "<=", _CLOSE_MARGIN, "Another reading of its end is close behind"),
    ),
    # A share of one half is what a string gets that the training notes don't hold.
    "novelty": (
        Doubt("Lexicon_phrase_count", "<=", _RARE, "The training notes seldom or never hold this string"),
        Doubt("Lexicon_phrase_as_type_share", "<=", _SELDOM, "In training it was {label} {percent} of the time"),
        Doubt("Lexicon_first_word_count", "<=", _RARE, "It starts with a word that is rare in the training notes"),
        Doubt("Lexicon_last_word_count", "<=", _RARE, "It ends with a word that is rare in the training notes"),
        Doubt("Lexicon_first_word_opens_share", "<=", _HALF, "Its start is not typical of known {label} names"),
        Doubt("Lexicon_first_word_inside_share", "<=", _HALF, "Its start is not typical of known {label} names"),
        Doubt("Lexicon_first_pair_inside_share", "<=", _HALF, "Its start is not typical of known {label} names"),
        Doubt("Lexicon_last_word_closes_share", "<=", _HALF, "Its end is not typical of known {label} names"),
        Doubt("Lexicon_last_word_inside_share", "<=", _HALF, "Its end is not typical of known {label} names"),
    ),
}
