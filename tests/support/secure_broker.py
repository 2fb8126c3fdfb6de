"""The set-up in deploy/mosquitto, moved to a test's folder and a loopback port."""

import subprocess
import sys
from pathlib import Path

DEPLOY = Path(__file__).parents[2] / "deploy" / "mosquitto"


class SecureSetup:
    def __init__(self, folder, deploy=DEPLOY):
        self.folder, self._deploy = folder, deploy

    def manage(self, *words, check=True):
        command = [sys.executable, self._deploy / "manage.py", "--folder", self.folder, *words]
        result = subprocess.run(command, capture_output=True, text=True)
        assert not (check and result.returncode), result.stderr
        return result

    def settings(self):
        """For `Broker.start`, whose own listener becomes the TLS one."""
        text = (DEPLOY / "pibayes.conf").read_text(encoding="utf-8")
        lines = text.replace("/etc/mosquitto/pibayes", str(self.folder)).splitlines()
        return "\n".join(line for line in lines if not line.startswith("listener"))

    def login(self, name, port):
        """An `[mqtt]` table."""
        return {
            "port": port,
            "ca_file": str(self.folder / "ca.crt"),
            "username": name,
            "password_file": str(self.folder / "accounts" / name / "password"),
        }
