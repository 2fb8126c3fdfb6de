"""`make messages`: bring each language's catalogue in step with the source, and compile it.

To add a language, put an empty `<code>.po` in edge/pibayes/base/locale, run this, and fill it in.
"""

import ast
import html
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polib

ROOT = Path(__file__).resolve().parents[1]
LOCALE_FOLDER = ROOT / "edge/pibayes/base/locale"
PAGE_FOLDER = ROOT / "edge/pibayes/page/static"
MESSAGE_TAKERS = {"Message", "PibayesError", "ModelError", "UnreachableError", "NotRunningError"}
_HTML_MESSAGE = re.compile(r'\sdata-say(?:="(?P<context>[^"]*)")?[^>]*>(?P<english>[^<]*)')
_SCRIPT_MESSAGE = re.compile(
    r"""(?<![.\w])(?:say|message|Mistake)\(\s*
    (?: (?P<english>"(?:[^"\\]|\\.)*") \s* (?: ,\s*\{\s*context:\s*"(?P<context>[^"]*)" | [,)] )
      | [^,()]*["'`]  # Any other text in the first argument is pasted.
    )""",
    re.VERBOSE,
)


class Use(NamedTuple):
    context: str
    english: str | None
    """None where text is pasted into it, so that no catalogue could hold it."""
    place: str


def page_files() -> list[Path]:
    files = [*ROOT.glob("edge/**/static/*"), *ROOT.glob("trainer/**/static/*")]
    return sorted(file for file in files if file.suffix in (".html", ".js"))


def uses() -> Iterator[Use]:
    for path in sorted([*ROOT.glob("edge/**/*.py"), *ROOT.glob("trainer/**/*.py")]):
        yield from python_uses(path.read_text(encoding="utf-8"), str(path.relative_to(ROOT)))
    for path in page_files():
        yield from page_uses(path.read_text(encoding="utf-8"), str(path.relative_to(ROOT)))


def page_uses(source: str, name: str) -> Iterator[Use]:
    """Their contexts begin with `page`, which is how the server knows what to send."""
    is_html = name.endswith(".html")
    for found in (_HTML_MESSAGE if is_html else _SCRIPT_MESSAGE).finditer(source):
        english = found["english"] and (html.unescape if is_html else json.loads)(found["english"])
        line = source.count("\n", 0, found.start()) + 1
        context = f"page: {found['context']}" if found["context"] else "page"
        yield Use(context, english or None, f"{name}:{line}")


def python_uses(source: str, name: str) -> Iterator[Use]:
    """The first argument of a message or an error, and any `help=`."""
    for call in ast.walk(ast.parse(source)):
        if not isinstance(call, ast.Call):
            continue
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        is_message = getattr(call.func, "id", "") in MESSAGE_TAKERS
        words = call.args[0] if is_message else keywords.get("help")
        place = f"{name}:{call.lineno}"
        if isinstance(words, ast.Constant):
            context = ast.literal_eval(keywords["context"]) if "context" in keywords else ""
            yield Use(context, str(words.value), place)
        elif _is_pasted(words):
            yield Use("", None, place)


def _is_pasted(words: ast.expr | None) -> bool:
    if isinstance(words, ast.Call):
        name = getattr(words.func, "attr", None) or getattr(words.func, "id", None)
        return name in ("str", "format", "join", "say")
    if isinstance(words, ast.IfExp):  # A choice between messages is fine.
        return _is_pasted(words.body) or _is_pasted(words.orelse)
    return isinstance(words, ast.JoinedStr | ast.BinOp | ast.Constant)


def in_step(path: Path) -> polib.POFile:
    """The catalogue with exactly the source's messages, in a fixed order."""
    known = {(e.msgctxt or "", e.msgid): e.msgstr for e in polib.pofile(str(path))}
    fresh = polib.POFile(wrapwidth=0)
    fresh.metadata = {"Language": path.stem, "Content-Type": "text/plain; charset=UTF-8"}
    for english, context in sorted({(use.english, use.context) for use in uses() if use.english}):
        translation = known.get((context, english), "")
        fresh.append(polib.POEntry(msgctxt=context or None, msgid=english, msgstr=translation))
    return fresh


def main() -> None:
    for path in LOCALE_FOLDER.glob("*.po"):
        fresh = in_step(path)
        fresh.save(str(path), newline="\n")
        fresh.save_as_mofile(str(path.with_suffix(".mo")))
        for entry in fresh.untranslated_entries():
            print(f"{path.name} lacks: {entry.msgid!r}")


if __name__ == "__main__":
    main()
