"""Every example in the manual runs, in the order of its page."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from napari_texseg.cli.main import app
from tests.widgets.conftest import viewer  # noqa: F401

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(python|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(script):
    """The `texseg` lines, but for the one that waits until its window is closed."""
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines())
    return [words[1:] for words in lines if words[:1] == ["texseg"] and words[1:] != ["demo"]]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    if any(re.search(r"\bviewer\b", code) for _, code in examples(page)):
        names["viewer"] = request.getfixturevalue("viewer")
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for arguments in commands(code) if language == "sh" else ():
            done = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert done.exit_code == 0, done.output


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\((docs/[^)#]+)", PAGES[0].read_text(encoding="utf-8")))
    assert all((ROOT / path).exists() for path in linked)
    assert linked >= {f"docs/{page.name}" for page in PAGES[1:]} - {"docs/index.md"}
