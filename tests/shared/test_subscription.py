from notesieve.consumer.events import encode
from notesieve.shared.events import ResultEvent
from notesieve.shared.subscription import Joiner, standing
from tests.support.commands import events_of

LONG, _ = events_of("Seen today. " * 300 + "Has gout.", ("gout", "strong", "present"))


def parts_of(event, size=1024):
    return [ResultEvent.model_validate_json(part) for part in encode(event, size)]


def test_parts_that_come_backwards_and_twice_give_the_event_once():
    first, *others = parts_of(LONG)
    joiner = Joiner()
    assert not any(joiner.add(part) for part in reversed(2 * others))
    assert joiner.add(first) == LONG
    assert joiner.give_up() == []


def test_parts_left_by_a_worker_with_other_settings_are_not_mixed_in():
    stale = parts_of(LONG, 1024)[1:] + parts_of(LONG.model_copy(update={"annotators": "other"}), 2048)[1:]
    assert list(filter(None, map(Joiner().add, stale + parts_of(LONG, 2048)))) == [LONG]


def test_the_highest_revision_stands_and_of_equals_the_later():
    sent = [("first", 2, "a"), ("second", 2, "a"), ("late", 1, "a"), ("another feed", 1, "b")]
    events = [event for text, revision, source in sent for event in events_of(text, revision=revision, source=source)]
    assert {key: event.text for key, event in standing(events).items()} == {
        ((source, "n1"), verdict): text
        for source, text in (("a", "second"), ("b", "another feed"))
        for verdict in ("strong", "weak")
    }


def test_a_retraction_outlasts_an_older_revision_and_an_unfinished_newer_one():
    retraction, _ = events_of("", revision=0, status="retracted")
    older = LONG.model_copy(update={"revision": -1})
    assert list(standing([retraction, older, *parts_of(LONG)[:-1]]).values()) == [retraction]
