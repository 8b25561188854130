from notesieve.inputs import Inputs
from tests.support.feeds import cda


def test_a_run_joins_its_files_and_warns_of_one_id_for_two_patients(tmp_path, capsys):
    documents = [("a", 1, "p1"), ("b", 2, "p1"), ("b", 2, "p1"), ("b", 2, "SECRET")]
    for number, (name, version, patient) in enumerate(documents):
        document = cda("Gout.", f'<setId root="1.2.4"/><versionNumber value="{version}"/>')
        (tmp_path / f"{number}.xml").write_text(document.replace("c1", name).replace("p1", patient))
    assert [note.replaces for note in Inputs([tmp_path])] == [None, "a", "a", None]
    (warning,) = capsys.readouterr().err.splitlines()
    assert "3.xml" in warning and "different patient" in warning and "SECRET" not in warning
