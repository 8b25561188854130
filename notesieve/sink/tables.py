"""Defines the tables, which are the same in SQLite and PostgreSQL. docs/sink.md describes each column.

They have no foreign keys: the strong and the weak topic are read in no fixed order, and only the strong event writes a
note's row.
"""

from sqlalchemy import BigInteger, Boolean, Column, DateTime, Double, Index, Integer, MetaData, Table, Text
from sqlalchemy.dialects.postgresql import JSONB

SCHEMA_VERSION = 1

metadata = MetaData()

# Hashes need no language's order, and PostgreSQL indexes them faster without one.
_Key = Text().with_variant(Text(collation="C"), "postgresql")
_Json = Text().with_variant(JSONB(), "postgresql")

notes = Table(
    "notes",
    metadata,
    Column("note_key", _Key, primary_key=True),
    Column("source", Text),
    Column("note_id", Text, nullable=False),
    Column("patient_id", Text),
    Column("revision", BigInteger, nullable=False),
    Column("note_type", Text),
    Column("timestamp", DateTime),
    Column("utc_offset_minutes", Integer),
    Column("status", Text, nullable=False),
    Column("appends", Text),
    Column("metadata", _Json, nullable=False),
    Column("text", Text),
    Column("site", Text),
    Column("laterality", Text),
    Column("morphology", Text),
    Column("grade", Text),
    Column("t", Text),
    Column("n", Text),
    Column("m", Text),
    Column("stage_group", Text),
    Column("er", Text),
    Column("pr", Text),
    Column("her2", Text),
    Column("result_id", Text, nullable=False),
    Column("bundle", Text, nullable=False),
    Column("annotators", Text),
    Column("text_sha256", Text, nullable=False),
    Column("stored_at", DateTime, nullable=False),
    # An id may be longer than the 2,704 bytes that one of PostgreSQL's B-trees takes.
    Index("notes_by_id", "note_id", postgresql_using="hash"),
    Index("notes_by_patient", "patient_id", postgresql_using="hash"),
)

# New terms can change an entity's verdict and keep its id. Until both topics have been read it then stands twice, so
# the verdict is part of what tells its rows apart.
entities = Table(
    "entities",
    metadata,
    Column("note_key", _Key, primary_key=True),
    Column("verdict", _Key, primary_key=True),
    Column("entity_id", _Key, primary_key=True),
    Column("source", Text),
    Column("note_id", Text, nullable=False),
    Column("patient_id", Text),
    Column("label", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("assertion", Text, nullable=False),
    Column("section", Text),
    Column("probability", Double),
    Column("ner_score", Double),
    Column("origin", Text, nullable=False),
    Column("reasons", Text),
    Column("in_summary", Boolean, nullable=False),
    Column("entity_number", BigInteger, nullable=False),
    Index("entities_by_id", "entity_id"),
)

attributes = Table(
    "attributes",
    metadata,
    Column("entity_id", _Key, nullable=False),
    Column("entity_verdict", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("start", Integer),
    Column("end", Integer),
    Column("number", Double),
    Column("unit", Text),
    Index("attributes_by_entity", "entity_id"),
)

concepts = Table(
    "concepts",
    metadata,
    Column("entity_id", _Key, nullable=False),
    Column("entity_verdict", Text, nullable=False),
    Column("system", Text, nullable=False),
    Column("code", Text, nullable=False),
    Column("name", Text),
    Index("concepts_by_entity", "entity_id"),
)

# A retracted note leaves only its rows here, so that an older revision can't bring it back.
revisions = Table(
    "sink_revisions",
    metadata,
    Column("note_key", _Key, primary_key=True),
    Column("verdict", _Key, primary_key=True),
    Column("revision", BigInteger, nullable=False),
)

offsets = Table(
    "sink_offsets",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("partition", Integer, primary_key=True),
    Column("topic_id", Text),
    Column("owner", Text, nullable=False),
    Column("next_offset", BigInteger),
    Column("waiting", Text, nullable=False),  # a JSON list of the offsets of parts whose result is not whole yet
)

about = Table(
    "sink_schema",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("tables_id", Text, nullable=False),
)


def note_nlp_view(dialect: str) -> str:
    """Returns the SQL that shows strong entities as OMOP CDM 5.4's NOTE_NLP, with two more columns to join on."""
    joined = "string_agg" if dialect == "postgresql" else "group_concat"
    has_status = """EXISTS (
        SELECT 1 FROM attributes a
        WHERE a.entity_id = e.entity_id AND a.entity_verdict = e.verdict AND a.name = 'status' AND a.value = '{}'
    )""".format
    return f"""
        CREATE VIEW note_nlp AS
        SELECT
            e.entity_number + coalesce(CAST(c.code AS BIGINT), 0) AS note_nlp_id,
            e.note_id AS note_id,
            0 AS section_concept_id,
            substr(n.text, CASE WHEN e.start > 100 THEN e.start - 99 ELSE 1 END, 250) AS snippet,
            CAST(e.start AS TEXT) AS "offset",
            substr(e.text, 1, 250) AS lexical_variant,
            coalesce(CAST(c.code AS BIGINT), 0) AS note_nlp_concept_id,
            0 AS note_nlp_source_concept_id,
            'notesieve ' || n.bundle AS nlp_system,
            date(n.stored_at) AS nlp_date,
            n.stored_at AS nlp_datetime,
            CASE WHEN e.assertion = 'present' AND NOT {has_status("allergy")} THEN 'Y' ELSE 'N' END AS term_exists,
            CASE WHEN {has_status("past")} THEN 'past' END AS term_temporal,
            substr(
                'label=' || e.label || ';assertion=' || e.assertion || coalesce(';section=' || e.section, '') ||
                coalesce((
                    SELECT {joined}(';' || a.name || '=' || replace(a.value, ';', ','), '') FROM attributes a
                    WHERE a.entity_id = e.entity_id AND a.entity_verdict = e.verdict
                ), ''),
                1, 2000
            ) AS term_modifiers,
            e.source AS source,
            e.entity_id AS entity_id
        FROM entities e
        JOIN notes n ON n.note_key = e.note_key
        LEFT JOIN concepts c ON c.entity_id = e.entity_id AND c.entity_verdict = e.verdict AND c.system = 'OMOP'
            AND length(c.code) BETWEEN 1 AND 10 AND ltrim(c.code, '0123456789') = ''
        WHERE e.verdict = 'strong'
    """
