"""The accessibility rules of axe-core, which `make test` installs into .venv."""

import sys
from pathlib import Path

import pytest

_AXE = Path(sys.prefix, "axe/node_modules/axe-core/axe.min.js")
# Fetching style sheets again would break the content security policy.
_RUN = "axe.run({ preload: false, resultTypes: ['violations'] }).then((found) => found.violations)"


def check_accessibility(page):
    """Of what is on the screen now, by WCAG's levels A and AA and axe's best practices."""
    if not _AXE.exists():
        pytest.skip("axe-core is not installed; make test installs it with npm")
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE.read_text(encoding="utf-8"))  # The policy refuses a script element.
    lines = [
        f"{rule['id']}: {rule['help']}\n  {node['html'][:200]}\n  {node['failureSummary']}"
        for rule in page.evaluate(_RUN)
        for node in rule["nodes"]
    ]
    if lines:
        pytest.fail("\n".join(["axe-core found:", *lines]))
