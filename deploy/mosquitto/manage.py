#!/usr/bin/env python3
"""Accounts and certificates for Mosquitto. Needs only openssl and mosquitto_passwd."""

import argparse
import hashlib
import ipaddress
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import unicodedata
from contextlib import suppress
from pathlib import Path

ROLES = Path(__file__).resolve().parent / "roles"
NAME = re.compile(r"\w([\w .-]{0,62}[\w.-])?")
NEW_CERTIFICATE = (
    *("openssl", "req", "-x509", "-config", os.devnull, "-days", "3650", "-nodes"),
    *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"),
    *("-addext", "subjectKeyIdentifier=hash"),
)


def make_certificates(folder: Path, hosts: list[str]) -> None:
    """The authority is kept, so that devices go on trusting a renewed certificate."""
    names = ",".join(map(alternative_name, hosts))
    if not (folder / "ca.crt").exists():
        run(
            *NEW_CERTIFICATE,
            *("-subj", "/CN=pibayes authority"),
            *("-keyout", folder / "ca.key", "-out", folder / "ca.crt"),
            *("-addext", "basicConstraints=critical,CA:TRUE,pathlen:0"),
            *("-addext", "keyUsage=critical,keyCertSign"),
        )
    run(
        *NEW_CERTIFICATE,
        *("-subj", "/CN=pibayes broker", "-CA", folder / "ca.crt", "-CAkey", folder / "ca.key"),
        *("-keyout", folder / "server.new", "-out", folder / "server.crt"),
        *("-addext", "basicConstraints=CA:FALSE", "-addext", "extendedKeyUsage=serverAuth"),
        *("-addext", "authorityKeyIdentifier=keyid", "-addext", f"subjectAltName={names}"),
    )
    (folder / "server.new").replace(folder / "server.key")
    for name in ("server.key", "server.crt"):
        share_with_broker(folder / name, 0o640)
    (folder / "ca.crt").chmod(0o644)
    print(f"Copy {folder / 'ca.crt'} to each device, and restart Mosquitto.")


def alternative_name(host: str) -> str:
    with suppress(ValueError):
        return f"IP:{ipaddress.ip_address(host)}"
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", host):
        fail(f"{host!r} must be only a name or address, such as 192.168.1.20.")
    return f"DNS:{host}"


def add_account(folder: Path, role: str, name: str, device: str | None) -> None:
    account = folder / "accounts" / name
    if role == "wearable" and not device:
        fail(f"name the device that reads it, as in: add wearable {name} --device floor-1")
    if role != "wearable" and device:
        fail("--device is only for a wearable.")
    if account.exists():
        fail(f"{name} already has an account. To change its role or password, remove it first.")
    account.mkdir(parents=True)
    (account / "password").write_text(secrets.token_urlsafe(24) + "\n", encoding="utf-8")
    (account / "role").write_text(role + "\n", encoding="utf-8")
    if device:
        (account / "device").write_text(device + "\n", encoding="utf-8")
        print(f'Give its [[sensor]] table topic = "pibayes/{device}/in/{name}".')
    print(f"The password is in {account / 'password'}. Reload Mosquitto.")


def remove_account(folder: Path, name: str) -> None:
    if not (folder / "accounts" / name).is_dir():
        fail(f"{name} has no account. They are listed in {folder / 'accounts'}.")
    shutil.rmtree(folder / "accounts" / name)
    print("Removed. Reload Mosquitto.")


def write_broker_files(folder: Path) -> None:
    """Each account gets rules of its own: Mosquitto's patterns would apply to every role."""
    passwords, rules = [], ["# Written by manage.py. Change its roles/ files instead.\n"]
    for account in sorted(folder.glob("accounts/*")):
        name, role = account.name, read(account / "role")
        passwords.append(f"{name}:{read(account / 'password')}\n")
        device = read(account / "device") if role == "wearable" else name
        allowed = read(ROLES / f"{role}.acl").format(
            name=name, device=device, node_id=node_id(name)
        )
        rules.append(f"\nuser {name}\n{allowed}\n")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        Path(scratch, "acl").write_text("".join(rules), encoding="utf-8")
        Path(scratch, "passwords").write_text("".join(passwords), encoding="utf-8")
        if passwords:  # Hashed in place, so that none appears in a list of processes.
            run("mosquitto_passwd", "-U", Path(scratch, "passwords"))
        for name in ("acl", "passwords"):
            # Newer Mosquittos want to own these two.
            share_with_broker(Path(scratch, name), 0o600, owner="mosquitto")
            Path(scratch, name).replace(folder / name)


def pace_saving(folder: Path) -> None:
    """A save at each change would rewrite the broker's whole file for every wearable's message."""
    # The underscore sorts it after pibayes.conf, which it overrules.
    path = folder.parent / "conf.d" / "pibayes_wearables.conf"
    if "wearable" not in map(read, folder.glob("accounts/*/role")):
        path.unlink(missing_ok=True)
    elif path.parent.is_dir():
        settings = "# Written by manage.py.\nautosave_on_changes false\nautosave_interval 5\n"
        path.write_text(settings, encoding="utf-8")
        path.chmod(0o644)


def node_id(device: str) -> str:
    """As in pibayes.outlets.home_assistant, which the broker's machine may not have."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "", device)
    if safe == device:
        return f"pibayes-{device}"
    return f"pibayes_{safe}_{hashlib.sha256(device.encode()).hexdigest()[:16]}"


def account_name(text: str) -> str:
    name = unicodedata.normalize("NFC", text)
    if not NAME.fullmatch(name):
        raise argparse.ArgumentTypeError(
            "use up to 64 letters, Chinese characters, digits, spaces, dots, hyphens or underscores"
        )
    return name


def share_with_broker(path: Path, mode: int, owner: str = "root") -> None:
    path.chmod(mode)
    if os.geteuid() == 0:
        with suppress(LookupError):
            shutil.chown(path, owner, "mosquitto")


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8").strip()


def run(*command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        fail(f"{command[0]} failed: {result.stderr.strip()}")


def fail(problem: str) -> None:
    print(f"manage.py: {problem}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("/etc/mosquitto/pibayes"))
    commands = parser.add_subparsers(dest="command", required=True)
    certificate = commands.add_parser("certificate", help="make or renew the broker's certificate")
    certificate.add_argument("hosts", nargs="+", help="each name or address that clients use")
    add = commands.add_parser("add", help="make an account with a random password")
    add.add_argument("role", choices=sorted(path.stem for path in ROLES.glob("*.acl")))
    add.add_argument("name", type=account_name, help="for a device, its `device` setting")
    add.add_argument("--device", type=account_name, help="for a wearable, the device that reads it")
    commands.add_parser("remove", help="delete an account").add_argument("name", type=account_name)
    commands.add_parser("upgrade", help="give every account this release's rules for its role")
    arguments = parser.parse_args()

    os.umask(0o077)
    folder = arguments.folder.absolute()
    try:
        # With the wrong folder, an upgrade would seem to work and change nothing.
        if arguments.command == "upgrade" and not any(folder.glob("accounts/*")):
            fail(f"{folder} has no accounts. Run this with sudo, on the broker's machine.")
        folder.mkdir(exist_ok=True)
        share_with_broker(folder, 0o755)
        if arguments.command == "certificate":
            make_certificates(folder, arguments.hosts)
        elif arguments.command == "add":
            add_account(folder, arguments.role, arguments.name, arguments.device)
        elif arguments.command == "remove":
            remove_account(folder, arguments.name)
        write_broker_files(folder)
        pace_saving(folder)
        if arguments.command == "upgrade":
            print("The rules are up to date, and the passwords unchanged. Reload Mosquitto.")
    except OSError as error:
        fail(f"{error}. Install mosquitto and openssl, and run this with sudo.")


if __name__ == "__main__":
    main()
