from dataclasses import replace

import lxml.html
import pytest
from playwright.sync_api import sync_playwright

from notesieve.consumer.noise.tree import Leaf, Split, Tree
from notesieve.consumer.results import Step
from notesieve.evaluation.rendering.page import render_page
from notesieve.evaluation.rendering.terminal import print_report
from notesieve.evaluation.report import build_report
from tests.support.review import program
from tests.support.trials import entity, note, random_trial, trial

AWKWARD = "<script>[/bold]\x1b[2J"


def page_of(observed, examples=False):
    return lxml.html.fromstring(render_page(build_report(observed, examples=examples), observed))


@pytest.fixture(scope="module")
def small():
    gold = note(
        (0, 4, AWKWARD, "absent"), (10, 14, AWKWARD), lookalikes=[(20, 24, AWKWARD)], source=AWKWARD, text="SECRET " * 9
    )
    predicted = [entity(0, 4, AWKWARD), entity(20, 24, AWKWARD), entity(30, 34, AWKWARD, 0.1, 0.99)]
    return trial([gold, note()], [predicted, []], (AWKWARD,))


@pytest.mark.parametrize("examples", [False, True])
def test_the_page_is_self_contained(small, examples):
    page = page_of(small, examples)
    assert not page.xpath("//script | //link | //*[@src]")
    assert {link.removeprefix("#") for link in page.xpath("//@href")} == set(page.xpath("//section/@id"))
    assert "<script>[/bold]" in page.text_content()


@pytest.mark.parametrize("examples", [False, True])
def test_each_output_holds_text_and_ids_only_with_examples_and_then_says_so(small, examples, capsys):
    report = build_report(small, examples=examples)
    print_report(report)
    for output in (capsys.readouterr().out, render_page(report, small), report.to_json()):
        assert [part in output for part in ("SECRET", "private-id", "holds patient data")] == [examples] * 3


def test_markup_and_controls_in_a_note_or_its_id_stay_text(capsys):
    words = "<b>[/red]:smile:\x1b[2J\u202e\x00\r\n&amp;"
    gold = replace(note((len(words), 2 * len(words), "a"), text=words * 3), note_id=words)
    observed = trial([gold], [[]])
    print_report(build_report(observed, examples=True))
    (item,) = page_of(observed, examples=True).xpath("//*[@id='examples']//li")
    shown = "<b>[/red]:smile:\ufffd[2J\ufffd\ufffd &amp;"
    assert item.xpath("string(.//mark)") == shown
    assert item.text_content().count(shown) == capsys.readouterr().out.count(shown) == 5


def test_the_tables_give_each_types_errors_with_those_caught_and_what_it_was_taken_for():
    gold = note((0, 4, "a"), (10, 14, "a"), (20, 24, "a"), (30, 34, "a"))
    page = page_of(trial([gold], [[entity(0, 4, "a"), entity(10, 14, "b", 0.1), entity(20, 24, "b")]]))
    by_type, confusions = (
        [[cell.text_content().strip() for cell in row] for row in figure.xpath(".//tbody/tr")]
        for figure in page.xpath("//*[@id='errors']/figure")[:2]
    )
    assert by_type == [
        ["b", "0.000", "2(1)", "0", "0", "0", "0", "0"],
        ["a", "0.400", "0", "0", "0", "0", "1", "2"],
    ]
    assert confusions == [["a taken for b", "2", "1"]]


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
    print_report(build_report(observed, examples=True))
    for text in (capsys.readouterr().out, page_of(observed, examples=True).body.text_content()):
        assert "Strict scores" in text
        assert not {"nan", "nan%", "None"}.intersection(text.split())


def test_each_of_over_a_hundred_types_has_its_row():
    labels = tuple(f"T{number:03}" for number in range(120))
    page = page_of(random_trial(120, labels))
    assert sorted(page.xpath("//*[@id='types']/figure[1]//tbody//th/text()")) == list(labels)


@pytest.mark.browser
def test_on_a_phone_every_bar_of_a_deep_tree_is_whole_and_in_view():
    depth, feature = 14, "Lexicon_a_very_long_name_of_a_feature_" * 2
    path = (Step(feature, ">", 0, 1),) * depth
    found = [replace(entity(start, start + 4, "a"), path=path) for start in (0, 10)]
    observed = trial([note((0, 4, "a"), text="w" * 200)], [found])
    leaf, nodes = Leaf(probability=0.9, samples=9), []
    for at in range(0, 2 * depth, 2):
        nodes += [Split(feature=feature, threshold=0, left=at + 1, right=at + 2), leaf]
    observed.bundle.tree = Tree(nodes=(*nodes, leaf), cuts={"a": 0.5})
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "chromium-browser", "google-chrome"))
        page = browser.new_page(viewport={"width": 320, "height": 640})
        page.set_content(render_page(build_report(observed, examples=True), observed))
        page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
        bars = page.eval_on_selector_all(
            ".bar",
            "all => all.map(bar => [bar.getBoundingClientRect().right, bar.offsetWidth, bar.firstChild.offsetWidth])",
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert len(bars) == depth + 1
    assert all(right <= 320 and width >= 60 and green == width / 2 for right, width, green in bars)
