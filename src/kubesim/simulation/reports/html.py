"""A report as one page that loads nothing."""

from importlib.resources import files

import jinja2

from kubesim.simulation.reports import Report, cell_text, plots

MOST_ROWS = 1000


def html_text(report: Report) -> str:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    template = environment.from_string((files(__package__) / "report.html").read_text(encoding="utf-8"))
    drawn = [plots.plot_of(chart) for chart in report.charts]
    # The charts of a single instant are flat lines, which go below the tables.
    time_passes = any(at for chart in report.charts for series in chart.series for at, _ in series.points)
    page: str = template.render(
        report=report, plots=drawn, time_passes=time_passes, frame=plots, cell_text=cell_text, most_rows=MOST_ROWS
    )
    return page
