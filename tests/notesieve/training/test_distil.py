import pytest

from notesieve.consumer.ner.model import NerModel
from notesieve.shared.errors import ConfigError
from notesieve.training.distil import Teaching
from notesieve.training.loop import Watcher
from notesieve.training.recipe import Recipe
from notesieve.training.train import Material, train
from tests.support.training import NOTES, note, quick, spans_in

ONLY_THE_TEACHER_SAW = note("Pt on ", "pembrolizumab infusion", " now", "drug")


@pytest.fixture
def teacher(encoder, tmp_path):
    train(Material(NOTES + 8 * [ONLY_THE_TEACHER_SAW]), tmp_path / "teacher", Recipe((encoder("bpe"),)), quick())
    return NerModel.open(tmp_path / "teacher")


def test_a_student_learns_what_a_teacher_with_another_tokenizer_finds_and_reads_it_once(encoder, teacher, tmp_path):
    def interrupt(share_done, loss):
        raise KeyboardInterrupt

    texts = [f"{ONLY_THE_TEACHER_SAW.text}{end}" for end in ("", ".", " daily", " daily.", ", sadly", ", sadly.")]
    run = Material(NOTES, teaching=Teaching(teacher, texts)), tmp_path / "student", Recipe((encoder(),)), quick()
    with pytest.raises(KeyboardInterrupt):
        train(*run, watcher=Watcher(interrupt))
    read_again = []
    train(*run, watcher=Watcher(on_teacher=read_again.append))

    assert spans_in(tmp_path / "student", texts[:1]) == [("pembrolizumab infusion", "drug")]
    assert not read_again
    assert not list((tmp_path / "student").glob("*.resume"))


def test_a_teacher_of_other_types_is_refused(encoder, teacher, tmp_path):
    material = Material(NOTES[:1], teaching=Teaching(teacher, ["He has gout."]))
    with pytest.raises(ConfigError, match="the teacher must have the corpus's types"):
        train(material, tmp_path / "student", Recipe((encoder(),)), quick())
