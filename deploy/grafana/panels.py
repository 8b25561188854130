"""What the dashboard shows, row by row. The figures come from deploy/prometheus/recording.yml."""

from dataclasses import dataclass
from typing import Literal

_RATE = "[$__rate_interval]"


@dataclass(frozen=True)
class Panel:
    title: str
    description: str
    queries: dict[str, str]  # by legend
    unit: str = "percentunit"
    kind: Literal["lines", "number"] = "lines"
    width: int = 8  # of 24


def _by_type(figure: str) -> dict[str, str]:
    return {"{{label}} · {{bundle}}": f'notesieve:{figure}{{feed="$feed", window="$window"}}'}


def _by_feed(figure: str) -> dict[str, str]:
    return {"{{feed}} · {{bundle}}": f'notesieve:{figure}{{label="(all)", window="$window"}}'}


def _of_fact(figure: str, fact: str) -> dict[str, str]:
    return {f"{{{{label}}}} · {fact}": f'notesieve:{figure}{{fact="{fact}", feed="$feed", window="$window"}}'}


def _served(series: str) -> str:
    return f"{series} and on (bundle) notesieve_bundle_info"


def _headline(title: str, description: str, query: str, unit: str = "percentunit") -> Panel:
    return Panel(title, description, {"{{bundle}}": query}, unit, "number", width=4)


def _overall(figure: str) -> str:
    return _served(f'notesieve:{figure}{{label="(all)", feed="$feed", window="$window"}}')


def _with_interval(figure: str, selector: str = "") -> dict[str, str]:
    ends = {"audited": "", "95% low": "_low", "95% high": "_high"}
    return {legend: _served(f"notesieve_audited_overall_{figure}{end}{selector}") for legend, end in ends.items()}


def _rate(counter: str, by: str = "") -> str:
    return f"sum by ({by}) (rate(notesieve_{counter}{_RATE}))"


_STRONG = 'notesieve_audited_overall_precision{verdict="strong"}'
_ESTIMATE = "From the filter's probabilities. It needs no labels, and is wrong once calibration breaks."
_AUDIT = "From reviews of a random sample, weighted for the sampling, over all feeds and the review service's period."

ROWS = {
    "Precision": (
        _headline(
            "Estimated precision", f"Of strong entities. {_ESTIMATE}", _overall("estimated_precision:after_filter")
        ),
        _headline("Audited precision", f"Of strong entities. {_AUDIT}", _served(_STRONG)),
        _headline("Estimated true positives lost", _ESTIMATE, _overall("estimated_true_positives_lost:ratio")),
        _headline("Weak-flag rate", "Entities that the filter holds back.", _overall("weak_flag_rate:ratio")),
        _headline(
            "Reviews",
            "Of the bundle being served.",
            _served("sum by (bundle) (notesieve_audited_overall_reviews)"),
            "none",
        ),
        Panel(
            "Alerts firing",
            "See docs/runbook.md.",
            {"alerts": 'count(ALERTS{alertname=~"Notesieve.+", alertstate="firing"}) or vector(0)'},
            "none",
            "number",
            4,
        ),
        Panel("Estimated precision after the filter", _ESTIMATE, _by_type("estimated_precision:after_filter")),
        Panel("Estimated precision before the filter", _ESTIMATE, _by_type("estimated_precision:before_filter")),
        Panel(
            "Estimated true positives lost, and the budget",
            _ESTIMATE,
            _by_type("estimated_true_positives_lost:ratio") | {"budget": f"max({_served('notesieve_bundle_budget')})"},
        ),
        Panel(
            "Estimated false-positive rate after the filter",
            f"1 - precision. {_ESTIMATE}",
            _by_type("estimated_false_positive_rate:after_filter"),
            width=12,
        ),
        Panel(
            "Estimated false-positive rate before the filter",
            f"1 - precision. {_ESTIMATE}",
            _by_type("estimated_false_positive_rate:before_filter"),
            width=12,
        ),
        Panel(
            "Audited precision of strong entities",
            f"{_AUDIT} The filter's claim for the same entities should lie within the interval.",
            _with_interval("precision", '{verdict="strong"}')
            | {"claimed": _served('notesieve_audited_overall_claimed_precision{verdict="strong"}')},
            width=12,
        ),
        Panel("Audited true positives lost", _AUDIT, _with_interval("true_positives_lost"), width=12),
        Panel(
            "Audited precision by type",
            f"Of strong entities. {_AUDIT}",
            {"{{label}}": _served('notesieve_audited_precision{verdict="strong"}')},
        ),
        Panel(
            "Audited precision by feed",
            "Of strong entities, from reviews of a random sample.",
            {"{{feed}}": _served('notesieve_audited_feed_precision{verdict="strong"}')},
        ),
        Panel(
            "Audited precision of attributes and concepts",
            "Of those on right entities, from reviews of a random sample.",
            {"{{name}}": _served("notesieve_audited_fact_precision")},
        ),
    ),
    "Drift": (
        Panel(
            "Fall in estimated precision, by feed",
            "Before the filter, against the bundle's reference. This drives the drift alert.",
            _by_feed("estimated_precision_drop:before_filter"),
            width=12,
        ),
        Panel(
            "Fall in estimated precision, by type",
            "Before the filter, against the bundle's reference.",
            _by_type("estimated_precision_drop:before_filter"),
            width=12,
        ),
        Panel(
            "Distance of scores from the reference",
            "The largest gap between the two cumulative distributions of probability: 0 to 1.",
            _by_type("score_distance:ratio"),
            "none",
        ),
        Panel(
            "Weak-flag rate",
            "Entities that the filter holds back. It is no error rate.",
            _by_type("weak_flag_rate:ratio"),
        ),
        Panel(
            "Entities per 1,000 tokens",
            "A fall is the only sign here of entities that the model misses.",
            _by_type("entities_per_1000_tokens:ratio"),
            "none",
        ),
        Panel(
            "Strong entities with a concept",
            "A fall means names that the vocabulary lacks.",
            _of_fact("fact_share:ratio", "concept"),
        ),
        Panel(
            "Strong entities with a result",
            "A fall means that results are written in a new way.",
            _of_fact("fact_share:ratio", "result"),
        ),
        Panel(
            "Drift in those shares",
            "Against their mean over the last day.",
            _of_fact("fact_share_change:ratio", "concept") | _of_fact("fact_share_change:ratio", "result"),
        ),
    ),
    "Throughput": (
        Panel("Notes a second", "By outcome.", {"{{outcome}}": _rate("notes_total", "outcome")}, "short", width=6),
        Panel("Tokens a second", "By worker.", {"{{instance}}": _rate("tokens_total", "instance")}, "short", width=6),
        Panel(
            "Lag",
            "Offsets not yet committed. It can rest at 1.",
            {"partition {{partition}}": "max by (partition) (notesieve_lag)"},
            "short",
            width=6,
        ),
        Panel(
            "Ready workers",
            "By the bundle that they serve.",
            {"{{bundle}}": "sum by (bundle) (notesieve_bundle_info and on (instance) notesieve_ready == 1)"},
            "none",
            width=6,
        ),
    ),
    "Latency": (
        Panel(
            "End to end",
            "From a record's timestamp to its commit.",
            {
                f"p{percentile}": f"histogram_quantile(0.{percentile}, {_rate('end_to_end_seconds_bucket', 'le')})"
                for percentile in (50, 95, 99)
            },
            "s",
        ),
        Panel(
            "Time in each stage",
            "The mean for a batch.",
            {"{{stage}}": f"{_rate('stage_seconds_sum', 'stage')} / {_rate('stage_seconds_count', 'stage')}"},
            "s",
        ),
        Panel(
            "Records in a batch",
            "The mean.",
            {"records": f"{_rate('batch_size_sum')} / {_rate('batch_size_count')}"},
            "short",
        ),
    ),
    "Errors": (
        Panel(
            "Dead letters a second",
            "By reason.",
            {"all": _rate("dead_letters_total"), "{{reason}}": f"{_rate('dead_letters_total', 'reason')} > 0"},
            "short",
        ),
        Panel(
            "Aborts and rebalances a second",
            "A few aborts are usual at a rebalance.",
            {"aborts": _rate("aborts_total"), "partitions {{kind}}": _rate("rebalances_total", "kind")},
            "short",
        ),
        Panel(
            "Since the loop last turned",
            "By worker.",
            {"{{instance}}": "clamp_min(timestamp(notesieve_ready) - notesieve_last_poll_timestamp_seconds, 0)"},
            "s",
        ),
    ),
}
