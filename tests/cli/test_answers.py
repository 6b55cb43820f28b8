import csv
import io
import re
import shlex
from html.parser import HTMLParser
from types import SimpleNamespace

import click
import pytest

from kubesim.cli.answers import answer_text, give_answer
from kubesim.kube.errors import UserError
from kubesim.simulation.reports import Chart, Report, Series, Table
from kubesim.simulation.reports.html import html_text
from kubesim.simulation.reports.plots import BOTTOM, LEFT, RIGHT, TOP, plot_of
from kubesim.simulation.reports.spreadsheet import csv_text
from tests.support.live import ROOT
from tests.support.scenarios import answer, invoke

MARKUP = '"><img src=x>\x1b[2J'
MARKED = Report(
    MARKUP, [MARKUP], {}, [Table(MARKUP, [MARKUP], [[MARKUP]])], [Chart(MARKUP, [Series(MARKUP, [(0, 1)])])], [MARKUP]
)
MANUAL = (ROOT / "docs/scenarios.md").read_text()


def test_users_text_stays_text_on_the_page_and_nothing_is_loaded():
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(page := html_text(MARKED))
    assert {"svg", "path", "td"} <= set(tags)
    assert not {"img", "script", "link", "src", "href"} & set(tags)
    assert "url(" not in page


def test_users_text_cannot_drive_the_terminal():
    assert "\x1b[2J" not in answer_text(MARKED, 80)


def test_users_text_is_no_formula_but_numbers_stay_numbers():
    text = csv_text(Table("", ["=a"], [[cell] for cell in ("+1", "\t@x", "-y", -1, 'a,"b"\n=c')]))
    assert [row[0] for row in csv.reader(io.StringIO(text))] == ["'=a", "'+1", "' @x", "'-y", "-1", 'a,"b" =c']


def test_long_messages_wrap_and_long_tables_say_what_is_left_out():
    table = Table("Pending", ["pod", "why"], [["p" * 60, "no room " * 30]] * 45)
    lines = click.unstyle(answer_text(Report("", [], {}, [table]), 80)).splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[-1] == "  and 5 more, which `-o json` lists"


def test_a_chart_fills_its_frame_in_steps():
    plot = plot_of(Chart("", [Series("pods", [(0, 0), (3600, 10)])]))
    assert plot.lines == [("pods", f"M{LEFT:.1f} {BOTTOM:.1f}H{RIGHT:.1f}V{TOP:.1f}H{RIGHT}")]
    assert [label for _, label in plot.time_ticks] == ["0s", "15m", "30m", "45m", "1h"]


def test_a_page_that_cannot_be_written_does_not_lose_the_answer(tmp_path, capsys):
    with pytest.raises(UserError, match="cannot write"):
        give_answer(SimpleNamespace(output="json", report=tmp_path / "absent/page.html"), MARKED)
    assert '"caveats"' in capsys.readouterr().out


def test_the_manuals_scenario_passes(tmp_path):
    (path := tmp_path / "scenario.yaml").write_text(re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1])
    assert [each["met"] for each in answer("run", "-f", path)["expectations"]] == [True] * 3


def test_the_manuals_commands_run_the_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"```sh\nkubesim (.*?)```", MANUAL.replace("\\\n", ""), re.S)
    day, comparison = (invoke(*shlex.split(command)) for command in commands)
    assert (day.exit_code, comparison.exit_code) == (0, 0)
    assert day.stdout.startswith("Passed: 5 of 5")
    assert (tmp_path / "day.html").read_text().count('role="img"') == 3
    assert re.match(r"pack uses .* against 12 for spread: it saves", comparison.stdout)


@pytest.mark.parametrize(("end", "charts_first"), [(60, True), (0, False)])
def test_charts_lead_the_page_only_if_time_passed(end, charts_first):
    chart = Chart("Pods", [Series("placed", [(0, 1), (end, 2)])])
    page = html_text(Report("run", [], {}, [Table("Placed", ["POD"], [["p"]])], [chart]))
    assert (page.count('role="img"'), page.index("<svg") < page.index("<table")) == (1, charts_first)
