"""What the kiosk's pages and the trainer's app both send to a browser."""

import gettext
import json
import re
from pathlib import Path

from pibayes.base.messages import LANGUAGES, LOCALE_FOLDER

SHARED_FOLDER = Path(__file__).with_name("static")
SHARED_SCRIPTS = ("dom.js", "language.js")
# No other site may post to the page, read it or frame it.
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def catalogues_script() -> str:
    """A module, so that the words are there before any script runs."""
    catalogues: dict[str, dict[str, str]] = {"en": {}}
    for language in LANGUAGES[1:]:
        with (LOCALE_FOLDER / f"{language}.mo").open("rb") as file:
            catalogues[language] = _Catalogue(file).for_the_page()
    return f"export default {json.dumps(catalogues, ensure_ascii=False)};"


class _Catalogue(gettext.GNUTranslations):
    """gettext looks a message up, but cannot list them."""

    _catalog: dict[str, str]

    def for_the_page(self) -> dict[str, str]:
        return {key: text for key, text in self._catalog.items() if re.match("page[:\x04]", key)}
