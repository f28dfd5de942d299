"""The manual's Python examples run, and its commands and links exist."""

import re
import shlex

import pytest

from newstables.cli import main
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def test_the_python_examples(tmp_path, monkeypatch, capsys):
    (tmp_path / "demo").symlink_to(ROOT / "demo")
    monkeypatch.chdir(tmp_path)
    for page in ("README.md", "docs/indexing.md", "docs/searching.md"):
        for code in blocks(ROOT / page, "python"):
            exec(code, {})
    assert "Countries that adopted the euro" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_links_exist(page):
    for line in re.findall(r"\bnewstables ([^|\n]*)", "".join(blocks(page, "sh")).replace("\\\n", "")):
        command, words = main, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert {word for word in words if re.match(r"--?\w", word)} <= {
            name for option in command.params for name in option.opts
        }
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
        assert (page.parent / target).exists()


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    for name, command in main.commands.items():
        for words in [f"{name} {inner}" for inner in getattr(command, "commands", [])] or [name]:
            assert f"newstables {words}" in manual
