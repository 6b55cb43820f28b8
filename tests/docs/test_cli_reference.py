import re

from tests.support.live import ROOT
from tools.cli_reference import PAGE, reference


def test_the_page_is_what_the_commands_say():
    assert PAGE.read_text() == reference(), "docs/cli.md is stale; run `python -m tools.cli_reference`"


def test_every_variable_that_the_source_names_is_on_the_page():
    folders = ("src", "apiserver", "scheduler", "controllers")
    source = "".join(path.read_text() for folder in folders for path in (ROOT / folder).rglob("*.py"))
    named = set(re.findall(r"\bKUBESIM_[A-Z_]+", source))
    assert named
    assert named <= set(re.findall(r"KUBESIM_[A-Z_]+", PAGE.read_text()))
