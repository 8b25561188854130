"""Checks written as marked text: `No [-fever], has a [cough].` See notesieve/assertions/examples.txt for the marks."""

from notesieve.assertions.examples import parse_marked


def describe(context, marked, label="problem"):
    result = context.annotate(parse_marked(marked, label).as_result())
    return [(entity.assertion, entity.section) for entity in result.entities]


def assert_as_marked(context, marked, label="problem"):
    expected = [mention.assertion for mention in parse_marked(marked).mentions]
    assert [assertion for assertion, _ in describe(context, marked, label)] == expected


def sections(context, marked):
    return [section for _, section in describe(context, marked)]
