"""Every message has its translations, and the catalogues are what `make messages` would write."""

import re
from collections import Counter
from html.parser import HTMLParser
from string import Formatter

import catalogues
import polib
import pytest

CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_PERCENT_FIELD = re.compile(r"%(?:\(\w+\))?[srd](?![a-z])")

each_catalogue = pytest.mark.parametrize(
    "path", sorted(catalogues.LOCALE_FOLDER.glob("*.po")), ids=lambda path: path.stem
)


@pytest.fixture(scope="module")
def uses():
    return list(catalogues.uses())


def placeholders(text):
    """Each {name:format}, and argparse's % fields. A language may put its own quotes for !r."""
    fields = {
        (name, specification, None if conversion == "r" else conversion)
        for _, name, specification, conversion in Formatter().parse(text)
        if name is not None and not name.startswith(" ")  # { key = 1 } is an example of TOML.
    }
    return fields, Counter(_PERCENT_FIELD.findall(text))


def translations(entries):
    return {(entry.msgctxt or "", entry.msgid): entry.msgstr for entry in entries}


@each_catalogue
def test_every_message_is_translated(path, uses):
    known = translations(polib.pofile(str(path)).translated_entries())
    missing = [use for use in uses if use.english and (use.context, use.english) not in known]
    assert not missing, "\n".join(f"{use.place}: {use.english!r}" for use in missing)


@each_catalogue
def test_translations_keep_their_placeholders(path):
    entries = polib.pofile(str(path)).translated_entries()
    assert [e.msgid for e in entries if placeholders(e.msgid) != placeholders(e.msgstr)] == []


@each_catalogue
def test_the_catalogue_holds_just_the_sources_messages(path, uses):
    in_source = {(use.context, use.english) for use in uses if use.english}
    assert set(translations(polib.pofile(str(path)))) == in_source, "run: make messages"


@each_catalogue
def test_the_compiled_catalogue_is_in_step(path):
    compiled = polib.pofile(str(path)).to_binary()
    assert path.with_suffix(".mo").read_bytes() == compiled, "run: make messages"


def test_no_compiled_catalogue_lacks_its_source():
    assert all(mo.with_suffix(".po").exists() for mo in catalogues.LOCALE_FOLDER.glob("*.mo"))


def test_no_text_is_pasted_into_a_message(uses):
    assert [use.place for use in uses if use.english is None] == []


def test_the_pages_hold_no_chinese():
    files = catalogues.page_files()
    assert files
    assert [file.name for file in files if CHINESE.search(file.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize("name", ["index.html", "staff.html"])
def test_every_word_in_the_html_is_a_message(name):
    source = (catalogues.PAGE_FOLDER / name).read_text(encoding="utf-8")
    texts, parser = [], HTMLParser()
    parser.handle_data = texts.append
    parser.feed(source)
    unmarked = Counter(filter(str.strip, texts))
    unmarked.subtract(use.english for use in catalogues.page_uses(source, name))
    assert list(+unmarked) == (["Connecting…"] if name == "index.html" else [])  # A script's job.


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", 'Message(f"No {name}")'),
        ("a.py", 'PibayesError("No " + name)'),
        ("a.py", 'PibayesError("No {}".format(name))'),
        ("a.py", 'PibayesError(LATE if is_late else "Early")'),
        ("a.py", "PibayesError(str(error))"),
        ("a.py", 'PibayesError(NO_FILE.say("en"))'),
        ("a.py", 'add("--out", help=f"default: {path}")'),
        ("a.js", "say(`No ${name}`)"),
        ("a.js", 'message("No " + name)'),
        ("a.js", 'new Mistake(isLate ? "Late" : "Early")'),
    ],
)
def test_pasted_text_is_noticed(name, source):
    find = catalogues.python_uses if name.endswith(".py") else catalogues.page_uses
    assert [use.english for use in find(source, name)] == [None]


@pytest.mark.parametrize("wrong", ["{count:,} %s", "{n:.1f} %s", "{n!x:,} %s", "%s", "{n:,}"])
def test_a_changed_placeholder_is_noticed(wrong):
    assert placeholders(wrong) != placeholders("{n:,} of %s") == placeholders("%s 中的 {n:,}")
