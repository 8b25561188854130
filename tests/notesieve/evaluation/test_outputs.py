import lxml.html
import pytest

from notesieve.evaluation.rendering.page import render_page
from notesieve.evaluation.rendering.terminal import print_report
from notesieve.evaluation.report import build_report
from tests.support.trials import entity, note, random_trial, trial

AWKWARD = "<script>[/bold]\x1b[2J"


def page_of(observed):
    return lxml.html.fromstring(render_page(build_report(observed), observed))


@pytest.fixture(scope="module")
def small():
    gold = note(
        (0, 4, AWKWARD, "absent"), (10, 14, AWKWARD), lookalikes=[(20, 24, AWKWARD)], source=AWKWARD, text="SECRET " * 9
    )
    predicted = [entity(0, 4, AWKWARD), entity(20, 24, AWKWARD), entity(30, 34, AWKWARD, 0.1, 0.99)]
    return trial([gold, note()], [predicted, []], (AWKWARD,))


def test_the_page_is_self_contained_and_holds_no_text_or_id(small):
    page = page_of(small)
    assert not page.xpath("//script | //link | //*[@src]")
    assert {link.removeprefix("#") for link in page.xpath("//@href")} == set(page.xpath("//section/@id"))
    assert "<script>[/bold]" in page.text_content()
    assert not [word for word in ("SECRET", "private-id") if word in lxml.html.tostring(page, encoding="unicode")]


def test_the_tree_shows_how_the_predictions_fared_at_each_leaf(small):
    leaves = [" ".join(leaf.text_content().split()) for leaf in page_of(small).find_class("leaf")]
    assert leaves == ["Span_joint_prob ≤ 0.5 → 0.10 weak 1 0%", "Span_joint_prob > 0.5 → 0.90 strong 2 50%"]


def test_the_density_maps_are_of_a_true_entity_and_the_surest_mistake(small):
    true, false = (figure.text_content() for figure in page_of(small).find_class("density"))
    assert "A true" in true
    assert "PDM_I-tag_WProb_bkt_0.0-0.5: 0.0037" in true
    assert "NER score 0.990" in false


def test_the_terminal_gives_counts_and_keeps_names_as_text(small, capsys):
    print_report(build_report(small))
    out = capsys.readouterr().out
    assert all(part in out for part in ("0.333", "1/3", "Let through", "Assertions on gold spans", "<script>[/bold]"))
    assert "\x1b" not in out


@pytest.mark.parametrize("predicted", [[], [entity(0, 4, "a")], [entity(5, 9, "a")]], ids=["none", "right", "wrong"])
def test_both_outputs_cope_with_no_right_or_no_wrong_predictions(predicted, capsys):
    observed = trial([note((0, 4, "a"))], [predicted])
    print_report(build_report(observed))
    for text in (capsys.readouterr().out, page_of(observed).body.text_content()):
        assert "Strict scores" in text
        assert not {"nan", "nan%", "None"}.intersection(text.split())


def test_each_of_over_a_hundred_types_has_its_row():
    labels = tuple(f"T{number:03}" for number in range(120))
    page = page_of(random_trial(120, labels))
    assert sorted(page.xpath("//*[@id='types']/figure[1]//tbody//th/text()")) == list(labels)
