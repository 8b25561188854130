"""Shows the demo's closing figures, all read from the worker's Prometheus metrics."""

from prometheus_client import CollectorRegistry
from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from notesieve.display.styles import FAINT, label_style, one_line

_COLUMNS = (
    "strong",
    "weak",
    "weak-flag\nrate",
    "est. false pos.\nbefore filter",
    "est. false pos.\namong strong",
)


class _Samples:
    def __init__(self, registry: CollectorRegistry) -> None:
        self._samples = [sample for metric in registry.collect() for sample in metric.samples]

    def total(self, name: str, **labels: str) -> float:
        matching = (each for each in self._samples if each.name == f"notesieve_{name}")
        return sum(each.value for each in matching if labels.items() <= each.labels.items())

    def labels_found(self) -> list[str]:
        found = (each for each in self._samples if each.name == "notesieve_entities_total" and each.value)
        return sorted({each.labels["label"] for each in found})


def summary(registry: CollectorRegistry) -> Group:
    samples = _Samples(registry)
    table = Table(box=box.SIMPLE_HEAD, header_style=FAINT, border_style=FAINT, show_edge=False)
    table.add_column("type")
    for heading in _COLUMNS:
        table.add_column(heading, justify="right")
    for label in samples.labels_found():
        table.add_row(Text(one_line(label), label_style(label)), *_figures(samples, label=label))
    table.add_row("all", *_figures(samples), style="bold")
    return Group(
        Text.assemble(("The worker's metrics", "bold"), ("  as Prometheus would scrape them", FAINT)),
        "",
        table,
        "",
        Text(_totals(samples)),
        Text("False positives are estimated from calibrated probabilities, with no labels.", FAINT),
    )


def _figures(samples: _Samples, **labels: str) -> tuple[str, ...]:
    strong, weak = (samples.total("entities_total", verdict=verdict, **labels) for verdict in ("strong", "weak"))
    return (
        f"{strong:,.0f}",
        f"{weak:,.0f}",
        _share(weak, strong + weak),
        _share(samples.total("expected_false_positives_total", **labels), strong + weak),
        _share(samples.total("expected_false_positives_total", verdict="strong", **labels), strong),
    )


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _totals(samples: _Samples) -> str:
    outcomes = (
        f"{samples.total('notes_total', outcome=each):,.0f} {each}" for each in ("processed", "retracted", "dead")
    )
    facts = [f"Notes: {', '.join(outcomes)}", f"{samples.total('tokens_total'):,.0f} tokens"]
    if timed := samples.total("end_to_end_seconds_count"):
        facts.append(f"{samples.total('end_to_end_seconds_sum') / timed * 1000:,.0f} ms mean latency")
    return " · ".join(facts)
