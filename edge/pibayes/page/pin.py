"""The staff PIN, which is stored only as a salted hash."""

import hashlib
import hmac
import json
import os
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.service.store.files import write_durably

PIN_FILE = "kiosk-pin.json"
PIN_FORMAT = 1
_PIN = re.compile(r"[0-9]{6,12}")


class StoredPin(NamedTuple):
    salt: str
    """New at each reset, so sessions and counts of tries name the PIN that they belong to by it."""
    digest: str

    def matches(self, typed: str) -> bool:
        return hmac.compare_digest(_digest(tidy(typed), self.salt), self.digest)


def tidy(typed: str) -> str:
    """A Chinese keyboard may give full-width digits."""
    return unicodedata.normalize("NFKC", typed).strip()


def set_pin(state_dir: Path, typed: str) -> None:
    if not _PIN.fullmatch(pin := tidy(typed)):
        raise PibayesError("a PIN is 6 to 12 digits. Nothing was changed.")
    salt = os.urandom(16).hex()
    stored = {"format": PIN_FORMAT, "salt": salt, "scrypt": _digest(pin, salt)}
    write_durably(state_dir / PIN_FILE, json.dumps(stored).encode())


def read_pin(state_dir: Path) -> StoredPin | None:
    """A damaged file counts as no PIN, which lets nobody in."""
    try:
        stored = json.loads((state_dir / PIN_FILE).read_bytes())
        salt, digest = (bytes.fromhex(stored[key]).hex() for key in ("salt", "scrypt"))
        return StoredPin(salt, digest) if stored["format"] == PIN_FORMAT else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _digest(pin: str, salt: str) -> str:
    return hashlib.scrypt(pin.encode(), salt=bytes.fromhex(salt), n=2**14, r=8, p=1).hex()
