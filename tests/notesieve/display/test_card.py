import io
from dataclasses import replace

from rich.console import Console

from notesieve.consumer.events import VERDICTS, encode, result_events
from notesieve.consumer.results import Attribute, Concept, Entity, Result, Summary
from notesieve.display.card import card
from notesieve.display.pairing import Pairing
from notesieve.shared.events import Note, ResultEvent
from tests.support.commands import events_of


def shown(events, colour=False):
    screen = Console(file=io.StringIO(), width=120, force_terminal=colour, color_system="256" if colour else None)
    screen.print(card(events))
    return screen.file.getvalue()


def in_parts(events):
    return [ResultEvent.model_validate_json(part) for event in events for part in encode(event, 1024)]


def test_without_colour_a_card_still_gives_types_assertions_and_reasons():
    page = shown(events_of("No fever. Has ER.", ("fever", "strong", "absent"), ("ER", "weak", "present")))
    assert "No fever. Has ER." in page
    assert "problem     fever (absent)" in page
    assert "ER as problem: 25% likely to be right" in page
    assert "40%" in page
    assert "1 strong · 1 weak" in page


def test_colour_lands_on_the_entity_after_windows_line_ends():
    page = shown(events_of("🙂\r\n\r\nhas asthma today", ("asthma", "strong", "present")), colour=True)
    assert "has \x1b[1;38;5;209masthma\x1b[0m today" in page


def test_escape_codes_and_markup_in_a_note_stay_text():
    hostile = "\x1b]0;x\x07[red]a[/b] :smile: \x9b2J\u202e"
    found = ("[red]a", "strong", "present"), ("\x9b2J", "weak", "present")
    page = shown(events_of(hostile, *found, note_id=hostile, source=hostile))
    assert not set(page) & set("\x1b\x07\x9b\u202e")
    assert page.count("[red]a[/b] :smile:") == 3


def test_a_long_note_says_how_much_is_left_out_and_still_lists_its_entities():
    page = shown(events_of("word " * 4000 + "gout", ("gout", "strong", "present")))
    assert "10,004 more characters" in " ".join(page.replace("│", "").split())
    assert "problem     gout" in page


def test_parts_in_any_order_give_one_card_like_the_whole():
    events = events_of("Seen today. " * 200 + "Has gout.", ("gout", "strong", "present"))
    pairing, parts = Pairing(VERDICTS), in_parts(events)
    (result,) = [result for part in reversed(parts) for result in pairing.add(part)]
    assert len(parts) > 4
    assert shown(result) == shown(events)


def test_a_result_that_lacks_a_part_is_held_back_and_then_says_so():
    pairing = Pairing(VERDICTS)
    parts = in_parts(events_of("Seen today. " * 200))
    assert [result for part in parts[1:] for result in pairing.add(part)] == []
    (result,) = pairing.rest()
    assert "some parts are missing" in shown(result)


def test_a_card_gives_values_concept_names_and_the_summary_but_repeats_nothing():
    text = "HER2 3+, on Tagrisso and aspirin for left breast cancer"

    def entity(name, label, attributes=(), concepts=()):
        given = Entity.given(text, text.index(name), text.index(name) + len(name), label)
        return replace(given, attributes=tuple(Attribute(*each) for each in attributes), concepts=concepts)

    entities = (
        entity("HER2", "biomarker", [("result", "positive"), ("value", "3+")], (Concept("HGNC", "1", "ERBB2"),)),
        entity("Tagrisso", "medication", concepts=(Concept("RxNorm", "2", "osimertinib"),)),
        entity("aspirin", "medication", concepts=(Concept("RxNorm", "3", "aspirin"),)),
        entity("breast cancer", "tumor", [("site", "breast"), ("laterality", "left")]),
    )
    summary = Summary(site="breast", laterality="left", her2="positive", entities=entities[::3])
    result = Result(Note(note_id="n", text=text), entities, tokens=0, summary=summary)
    page = shown(list(result_events(result, bundle="b", backend="onnx", timestamp_ms=1))[::-1])
    assert "summary     left breast · HER2 positive" in page
    assert "HER2 = ERBB2: positive, 3+" in page
    assert "Tagrisso = osimertinib · aspirin " in page
    assert "breast cancer: left " in page
