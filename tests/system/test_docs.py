"""The manual's links resolve, and it keeps up with the code's keys and commands."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from pibayes import cli as edge_cli
from pibayes.base.toml_table import TomlTable
from pibayes.service.config import load_config
from pibayes.watch.config import load_watch_config
from pibayes_trainer import cli as trainer_cli

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*.md")])


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def relative_links(page):
    """Each link's file and anchor."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for target in re.findall(r"""(?:\]\(|<img src=")([^)"\s]+)""", text):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = unquote(target).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_and_anchors_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in relative_links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_links_every_page():
    linked = {path for path, _ in relative_links(ROOT / "README.md")}
    assert {page for page in PAGES if page.name not in ("README.md", "CHANGELOG.md")} <= linked


def test_every_picture_is_shown():
    shown = {path for page in PAGES for path, _ in relative_links(page)}
    assert set(ROOT.glob("docs/images/*")) <= shown


def test_pages_that_the_code_names_exist():
    named = {
        name.decode()
        for folder in ("edge", "trainer", "deploy")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".sh", ".toml", ".conf", ".service")
        for name in re.findall(rb"docs/[\w/-]+\.md", path.read_bytes())
    }
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_the_configuration_page_lists_exactly_the_accepted_keys(tmp_path, monkeypatch):
    accepted = set()
    construct = TomlTable.__init__

    def note_keys(self, values, where, keys):
        table = re.findall(r"\[(\w+)\]", where.rpartition(".toml")[2])
        accepted.update((".".join(table), key) for key in keys)
        construct(self, values, where, keys)

    monkeypatch.setattr(TomlTable, "__init__", note_keys)
    load_config(ROOT / "deploy/examples/kiosk-page.toml")
    (tmp_path / "watch.toml").touch()
    load_watch_config(tmp_path / "watch.toml")
    accepted -= {("", table) for table, _ in accepted}
    accepted.remove(("mqtt", "password"))  # Known only so that its refusal can say why.

    listed, table = set(), ""
    for line in prose(ROOT / "docs/configuration.md").splitlines():
        if heading := re.match(r"#+ `\[+(\w+)|## ", line):
            table = heading[1] or ""
        elif row := re.match(r"\| `(\w+)` \|", line):
            listed.add((table, row[1]))
    assert listed == accepted


@pytest.mark.parametrize(
    ("program", "commands"),
    [("pibayes", edge_cli.COMMANDS), ("pibayes-trainer", trainer_cli.COMMANDS)],
    ids=["pibayes", "pibayes-trainer"],
)
def test_the_manual_shows_every_command_and_invents_none(program, commands):
    manual = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    typed = rf"(?m)(?:`|^ *|sudo ){program} ([a-z-]+)"
    assert set(commands) <= set(re.findall(typed, manual))
    assert set(re.findall(rf"`(?:sudo )?{program} ([a-z-]+)", manual)) <= set(commands)


@pytest.mark.parametrize(
    "example", sorted(ROOT.glob("deploy/examples/*.toml")), ids=lambda path: path.name
)
def test_example_configurations_load(example):
    assert load_config(example).sensors
