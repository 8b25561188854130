import re
import tomllib

from notesieve.consumer.annotators.attributes.lexicon import LEXICON, Lexicon

SCANNER = Lexicon.load().scanner
WITHOUT_SHORTCUT = re.compile("(?!)" + SCANNER.pattern, re.VERBOSE)
ENDINGS = [" 2", " 19 del", " 5%", " than 5", " day", " times daily", " needed", " night", " the morning", " meals"]
ENDINGS += [" and night", " puffs", " a tab", " least 5%", " deletion", " of exon 2", " 1 inversion", " methylation"]


def test_no_word_that_can_open_a_pattern_is_taken_for_a_plain_one():
    rules = tomllib.loads(LEXICON.read_text(encoding="utf-8"))
    words = set(re.findall("[a-z]+", " ".join([*rules["patterns"].values(), *rules["parts"].values()])))
    for word in words | {"bid", "tid", "biw", "tiw", "qhs", "biweekly", "exon"}:
        for ending in ["", "/sun", *ENDINGS]:
            assert SCANNER.match(word + ending).span() == WITHOUT_SHORTCUT.match(word + ending).span(), word + ending
        assert SCANNER.match(word).lastgroup != "plain" or WITHOUT_SHORTCUT.match(word).lastgroup == "word", word
