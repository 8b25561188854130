"""Writes the report as one HTML file, which needs no script and no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from notesieve.evaluation.rendering import cells, charts
from notesieve.evaluation.rendering.density_view import density_examples
from notesieve.evaluation.rendering.example_view import CAPTION, example_lines
from notesieve.evaluation.rendering.tables import every_stage, tables
from notesieve.evaluation.rendering.tree_view import outline
from notesieve.evaluation.report import NER, Report
from notesieve.evaluation.trial import SERVED, Trial
from notesieve.measures.matching import Matching


def render_page(report: Report, trial: Trial) -> str:
    # The tree and the density maps have nothing to say of what a site's terms decided.
    judged = [[entity for entity in found if entity.origin == "model"] for found in trial.predictions]
    matching = Matching.of(trial.notes, judged)
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(cells=cells, width=charts.WIDTH, height=charts.HEIGHT, every_stage=every_stage)
    return environment.get_template("report.html").render(
        report=report,
        before=report.overall[NER],
        after=report.overall[SERVED],
        lead=next(at.lead for at in report.budgets if at.budget == report.budget),
        tables=tables(report),
        trade_off=charts.trade_off_chart(report),
        reliability=charts.reliability_chart(report),
        tree=outline(trial.bundle.tree, matching.entities, matching.right),
        labels=list(trial.bundle.tree.cuts),
        example_caption=CAPTION,
        examples=example_lines(report),
        densities=density_examples(matching.entities, matching.fit, trial.bundle.feature_names),
    )
