import pytest

from notesieve.shared.topics import TopicLayout, ensure_topics
from tests.support.workers import notesieve

pytestmark = pytest.mark.kafka


def test_topics_are_reported_missing_then_created_then_left_as_they_are(bare_kafka):
    check = notesieve(bare_kafka, "topics", "--check")
    assert (check.returncode, check.stdout.count("missing")) == (2, 6)

    created = notesieve(bare_kafka, "topics", "--partitions", "3", "--retention-days", "2")
    assert (created.returncode, created.stdout.count("created")) == (0, 6)
    assert created.stdout.splitlines()[0].endswith("partitions 3, replicas 1, kept 2 days")
    assert "For figures over 30 days" in created.stderr
    assert created.stdout.splitlines()[-1].endswith("kept for ever")

    again = notesieve(bare_kafka, "topics", "--partitions", "5")
    assert (again.returncode, again.stdout) == (0, created.stdout.replace("created", "ok     "))


def test_a_new_audit_topic_keeps_the_thirty_days_that_the_review_page_covers(bare_kafka):
    settings = bare_kafka.settings()
    assert [each.retention_days for each in ensure_topics(settings, TopicLayout(1), [settings.audit_topic])] == [30]


def test_a_compacted_result_topic_is_refused(bare_kafka):
    weak = bare_kafka.settings().weak_topic
    bare_kafka.create_topics(config={weak: {"cleanup.policy": "compact,delete"}})
    outcome = notesieve(bare_kafka, "topics")
    assert outcome.returncode == 2
    assert f"{weak}: compaction would delete" in outcome.stderr
