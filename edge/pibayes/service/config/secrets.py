"""Secrets, from a file or a systemd credential. No error here quotes one."""

import os
from pathlib import Path

from pibayes.base.errors import PibayesError, os_cause

MAX_SECRET_BYTES = 60_000
PASSWORD_CREDENTIAL = "mqtt-password"


def find_credential(name: str) -> Path | None:
    """The file that a unit's `LoadCredential=` gave this process, if any."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return path if folder and (path := Path(folder, name)).is_file() else None


def read_secret_lines(path: Path, key: str) -> list[str]:
    """`key` is the setting that names the file."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SECRET_BYTES + 1)
    except OSError as error:
        # Without the path, in case the secret itself was typed in its place.
        raise PibayesError(
            'the file that "{key}" names cannot be read ({cause}). Check its path, and that '
            "this user may read it.",
            key=key,
            cause=os_cause(error),
        ) from None
    if len(content) > MAX_SECRET_BYTES:
        raise PibayesError(
            '{path}: is over 60 kB, too large for "{key}". Check the path.', path=path, key=key
        )
    try:
        return content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise PibayesError(
            "{path}: is not UTF-8 text. Save it again with the encoding UTF-8.", path=path
        ) from None


def read_password(password_file: Path | None) -> str:
    path = password_file or find_credential(PASSWORD_CREDENTIAL)
    if path is None:
        raise PibayesError(
            '[mqtt] has a "username" but no password. Add "password_file", or run under '
            "systemd with the credential {name}.",
            name=PASSWORD_CREDENTIAL,
        )
    lines = [line.strip() for line in read_secret_lines(path, "password_file") if line.strip()]
    if len(lines) != 1:
        raise PibayesError(
            "{path}: must hold the MQTT password on one line, and nothing else.", path=path
        )
    return lines[0]
