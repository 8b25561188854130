"""Shows a result as a card: the note with coloured entities, the strong ones by type, and why each weak one is weak."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from notesieve.consumer.noise.explain import reasons_for
from notesieve.display.facts import concept_of, summary_parts, values_of
from notesieve.display.styles import ASSERTION_STYLES, FAINT, WEAK, harmless, label_style, one_line
from notesieve.shared.events import EntityEvent, ResultEvent, SummaryEvent, Verdict
from notesieve.shared.subscription import join

# A card is for reading. What it leaves out it counts, and JSON has it all.
_MOST_CHARACTERS = 10_000
_MOST_NAMES = 60
_MOST_WEAK = 30
_LABEL_WIDTH = 10
_SEPARATOR = Text.assemble((" · ", FAINT))


def card(events: Sequence[ResultEvent]) -> Panel:
    """`events` are those of one result: either verdict or both, in any number of parts."""
    first = min(events, key=lambda event: event.verdict)  # a strong one, which has the summary
    parts: dict[Verdict, list[ResultEvent]] = {}
    for event in sorted(events, key=lambda event: event.verdict):
        parts.setdefault(event.verdict, []).append(event)
    joined = {verdict: join(own) for verdict, own in parts.items()}
    entities = {verdict: event.entities for verdict, event in joined.items()}
    strong, weak = entities.get("strong", []), entities.get("weak", [])
    text = joined[first.verdict].text or ""
    has_all_parts = all(len(own) == own[0].parts for own in parts.values())

    blocks: list[RenderableType] = []
    if first.status == "retracted":
        blocks.append(Text("Retracted: subscribers drop this note's earlier entities.", FAINT))
    elif text.strip() and has_all_parts:
        blocks.append(_coloured(text, strong, weak))
    if strong or weak:
        blocks.append(_entity_table(strong, weak, joined[first.verdict].summary))
    counts = " · ".join(f"{len(own)} {verdict}" for verdict, own in entities.items())
    return Panel(
        Group(*_spaced(blocks or [Text("No entities.", FAINT)])),
        title=_title(first),
        title_align="left",
        subtitle=Text(counts if has_all_parts else f"{counts} · some parts are missing"),
        subtitle_align="right",
        border_style=FAINT,
        padding=(0, 2),
    )


def legend() -> Text:
    marks = (Text(assertion, style) for assertion, style in ASSERTION_STYLES.items())
    return Text("  ").join([*marks, Text("weak", WEAK)])


def _title(event: ResultEvent) -> Text:
    facts = (event.note_type, event.source, None if event.status == "final" else event.status)
    return Text.assemble((one_line(event.note_id), "bold default"), *(f" · {one_line(fact)}" for fact in facts if fact))


def _spaced(blocks: Sequence[RenderableType]) -> Iterator[RenderableType]:
    yield blocks[0]
    for block in blocks[1:]:
        yield from ("", block)


def _coloured(text: str, strong: Sequence[EntityEvent], weak: Sequence[EntityEvent]) -> Text:
    styled = [(entity, label_style(entity.label) + ASSERTION_STYLES[entity.assertion]) for entity in strong]
    styled += [(entity, WEAK) for entity in weak]
    shown = Text()
    done = 0
    for entity, style in sorted(styled, key=lambda pair: pair[0].start):
        if done <= entity.start and entity.end <= _MOST_CHARACTERS:
            shown.append(harmless(text[done : entity.start]))
            shown.append(harmless(text[entity.start : entity.end]), style)
            done = entity.end
    shown.append(harmless(text[done:_MOST_CHARACTERS]))
    shown.rstrip()
    if len(text) > _MOST_CHARACTERS:
        shown.append(f" … and {len(text) - _MOST_CHARACTERS:,} more characters", FAINT)
    return shown


def _entity_table(strong: Sequence[EntityEvent], weak: Sequence[EntityEvent], summary: SummaryEvent | None) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(min_width=_LABEL_WIDTH, no_wrap=True)
    table.add_column(overflow="fold")
    if summary and (stated := [Text(one_line(part), "bold") for part in summary_parts(summary)]):
        table.add_row(Text("summary", "bold"), _SEPARATOR.join(stated))
    by_label: dict[str, list[EntityEvent]] = {}
    for entity in strong:
        by_label.setdefault(entity.label, []).append(entity)
    for label, own in by_label.items():
        table.add_row(Text(one_line(label), label_style(label)), _names(own))
    for entity in weak[:_MOST_WEAK]:
        table.add_row(Text.assemble(("weak", WEAK)), _explained(entity))
    if len(weak) > _MOST_WEAK:
        table.add_row("", Text(f"… and {len(weak) - _MOST_WEAK:,} more weak entities", FAINT))
    return table


def _names(entities: Sequence[EntityEvent]) -> Text:
    """An entity with values has a line of its own, and the others share the last."""
    counts = Counter((one_line(e.text), e.assertion, concept_of(e), ", ".join(values_of(e))) for e in entities)
    lines: list[Text] = []
    plain: list[Text] = []
    for (name, assertion, concept, values), count in list(counts.items())[:_MOST_NAMES]:
        shown = Text.assemble(
            name,
            (f" = {one_line(concept)}" if concept else "", FAINT),
            ("" if assertion == "present" else f" ({assertion})", FAINT),
            (f": {one_line(values)}" if values else "", "bold"),
            (f" ×{count}" if count > 1 else "", FAINT),
        )
        (lines if values else plain).append(shown)
    if len(counts) > _MOST_NAMES:
        plain.append(Text(f"… and {len(counts) - _MOST_NAMES:,} more", FAINT))
    return Text("\n").join([*lines, _SEPARATOR.join(plain)] if plain else lines)


def _explained(entity: EntityEvent) -> Text:
    label = one_line(entity.label)
    return Text.assemble(
        (one_line(entity.text), "bold"),
        " as ",
        (label, label_style(entity.label)),
        f": {entity.probability:.0%} likely to be right\n",
        ("\n".join(map(one_line, reasons_for(entity))), FAINT),
    )
