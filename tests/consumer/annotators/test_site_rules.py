import re
from pathlib import Path

import pytest

from notesieve.consumer.annotators.row import Annotators
from notesieve.shared.errors import ConfigError
from tests.support.context import assert_as_marked, describe

RULES = """
[sections]
family_history = ["Antécédents familiaux"]
goals = ["Goals of care"]

[[rule]]
assertion = "absent"
before = ["pas de", "(-)"]
after = ["écarté"]

[[rule]]
assertion = "present"
before = ["no let-up in", "avec"]

[[rule]]
assertion = "absent"
after = ["stopped"]
labels = ["Medication"]

[[rule]]
assertion = "possible"
sections = ["goals"]
"""


@pytest.fixture
def load(tmp_path):
    def load(rules, encoding="utf-8"):
        (tmp_path / "site.toml").write_bytes(rules.encode(encoding))
        return Annotators.load(tmp_path / "site.toml")

    return load


@pytest.mark.parametrize(
    "marked",
    [
        "PAS  DE [-fièvre], [-toux].",
        "Has [-pas de fièvre].",
        "(-)[-fever]",
        "[-Infarctus] écarté.",
        "Pas de:\n- [-fièvre]\n- [-toux]",
        "No let-up in [pain].",
        "Pas de [-fièvre], avec [toux].",
        "Pas de [-fièvre]. [Toux].",
        "Pas de [-fever] but has [cough].",
        "Repas de midi, then [nausea].",
        "Goals of care: [?ventilation], pas de [-dialysis].",
        "Antécédents familiaux: [^diabetes]",
        "Denies [-fever].",
    ],
)
def test_the_nearest_phrase_in_the_clause_decides_and_the_rest_is_as_before(load, marked):
    assert_as_marked(load(RULES), marked)


def test_a_rule_with_labels_leaves_other_labels_alone(load):
    context = load(RULES)
    assert_as_marked(context, "[-Warfarin] was stopped.", "medication")
    assert_as_marked(context, "[Dialysis] was stopped.", "treatment")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(load, encoding):
    context = load(RULES.replace("\n", "\r\n"), encoding)
    assert describe(context, "Antécédents familiaux: [-gout] écarté") == [("absent", "family_history")]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("[[rule", "is not TOML"),
        ("[[rules]]", "rules: Extra inputs"),
        ('[[rule]]\nassertion = "negated"\nbefore = ["x"]', "rule.1.assertion"),
        ('[[rule]]\nassertion = "absent"\nbefore = [" "]', "rule.1.before.1"),
        ('[[rule]]\nassertion = "absent"', "rule 1 needs"),
        ('[[rule]]\nassertion = "absent"\nsections = ["plans"]', "no heading: plans"),
        ('[sections]\nplan = ["What now?"]', "can't be a heading"),
        ('weights = "missing.json"', "can't read the assertion weights"),
        ('weights = "site.toml"', "holds no assertion weights"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(load, rules, cause):
    with pytest.raises(ConfigError, match=cause):
        load(rules)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="can't read the context rules"):
        Annotators.load(tmp_path / "none.toml")


def test_the_rules_in_the_docs_do_what_the_docs_say(load):
    page = (Path(__file__).parents[3] / "docs/context.md").read_text(encoding="utf-8")
    context = load(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    assert_as_marked(context, "[-Warfarin] was discontinued.", "medication")
    assert describe(context, "Goals of care: [intubation]", "treatment") == [("possible", "goals_of_care")]
