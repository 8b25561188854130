"""What the model card promises of the default bundle."""

import pytest

from notesieve.shared.events import Note


@pytest.mark.parametrize(
    ("text", "biomarkers"),
    [
        ("Patient is treated for ER positive breast carcinoma", ["ER"]),
        ("Patient reported severe chest pain admitted to ER", []),
        ("RLL primary met to the brain, PDL1 50% and positive ALK", ["PDL1", "ALK"]),
    ],
)
def test_the_papers_look_alikes_come_out_right(pipeline, text, biomarkers):
    (result,) = pipeline.process([Note(note_id="n", text=text)]).results
    assert [e.text for e in result.entities if (e.label, e.verdict) == ("biomarker", "strong")] == biomarkers
