"""Models installed over the configured ones: a file for each, and one list of which is in use."""

import json
import re
from contextlib import suppress
from pathlib import Path

from pibayes.base.errors import ModelError
from pibayes.base.strict_json import parse_json
from pibayes.kinds.load import load_model, shipped_models
from pibayes.model.scorer import Model
from pibayes.service.store.files import write_durably

LIST_NAME = "installed-models.json"
LIST_FORMAT = 1
MAX_KEPT = 5
_VERSION = re.compile(r"[0-9a-f]{12}")


def slot_name(sensor: str, entry: str, configured: Model) -> str:
    """Putting another file in the configured one's place ends what was installed over it.

    A shipped model goes by name alone, so that an upgrade does not discard a site's own.
    """
    return f"{sensor}/{entry if entry in shipped_models() else configured.version}"


class InstalledModels:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir = state_dir
        self.versions: dict[str, list[str]] = {}
        """By slot, oldest first. The last is the one in use."""
        self.is_list_damaged = False
        try:
            listed = parse_json((state_dir / LIST_NAME).read_bytes())
            if listed["format"] != LIST_FORMAT or not all(
                _VERSION.fullmatch(version) for kept in listed["slots"].values() for version in kept
            ):
                raise ValueError
            self.versions = listed["slots"]
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            self.is_list_damaged = True

    def stage(self, model: Model) -> None:
        """Put its file in place. Nothing uses it until `record` lists it."""
        write_durably(self._path(model.version), json.dumps(model.document).encode())

    def load(self, version: str) -> Model:
        if not _VERSION.fullmatch(version):
            raise ModelError("{version!r} is not a model's version", version=version)
        model = load_model(self._path(version))
        if model.version != version:
            raise ModelError("{path}: has changed since it was installed", path=self._path(version))
        return model

    def newest_sound(self, slot: str) -> Model | None:
        """An older model is better than none."""
        for version in reversed(self.versions.get(slot, [])):
            with suppress(ModelError):
                return self.load(version)
        return None

    def record(self, changes: dict[str, list[str]]) -> None:
        versions = {
            slot: kept[-MAX_KEPT:] for slot, kept in (self.versions | changes).items() if kept
        }
        listing = json.dumps({"format": LIST_FORMAT, "slots": versions})
        write_durably(self._state_dir / LIST_NAME, listing.encode())
        self.versions, self.is_list_damaged = versions, False
        wanted = {self._path(version) for kept in versions.values() for version in kept}
        for path in set(self._state_dir.glob("model-????????????.json")) - wanted:
            with suppress(OSError):
                path.unlink()

    def _path(self, version: str) -> Path:
        return self._state_dir / f"model-{version}.json"
