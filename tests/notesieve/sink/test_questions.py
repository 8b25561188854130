"""Runs docs/questions.md."""

import re
import shlex

from benchmarks.worker_process import ROOT
from tests.support.commands import finished
from tests.support.tables import query

GUIDE = (ROOT / "docs" / "questions.md").read_text()


def block(language):
    return re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


def test_each_query_gives_the_answer_that_the_guide_shows(database_url, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "export.csv").write_text(block("csv"))
    places = {"notes": tmp_path / "notes", "sqlite:///notes.db": database_url}
    done = finished(*(places.get(word, word) for word in shlex.split(block("sh"))[1:]))
    assert done.returncode == 0, done.stderr
    questions = re.findall(r"```sql\n(.*?)```\n\n(.*?)\n\n", GUIDE, re.DOTALL)
    shown = [
        [tuple(cell.strip() or None for cell in row.split("|")[1:-1]) for row in table.splitlines()[2:]]
        for _, table in questions
    ]
    assert len(questions) == 3
    assert [query(database_url, sql) for sql, _ in questions] == shown
