"""The bundle, the installer in a scratch prefix, and the systemd unit."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from functools import partial
from importlib.metadata import requires
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from paho.mqtt.publish import single

from pibayes.commands.demo.signal import simulate_fall
from pibayes.service.config import load_config
from pibayes.service.config.kiosk import KioskConfig
from pibayes.watch.config import load_watch_config
from support.broker import Subscriber
from support.ports import free_port, is_listening
from support.waiting import wait_for

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
DATABASE = "root/var/lib/pibayes/pibayes.db"

# Stands in for systemd, with a running service that only the release named in `good` can restart.
# Any other converts the database before it fails, and then none can start.
SYSTEMCTL = """#!/bin/sh
cd "$(dirname "$0")"
case $1 in
is-active) echo active ;;
show) echo 7 ;;
restart)
    database=root/var/lib/pibayes/pibayes.db
    readlink root/opt/pibayes/current | tee -a restarts | grep -qf good || echo converted >$database
    ! grep -qs converted $database ;;
esac
"""


def run(*command, status=0, **variables):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    environment = os.environ | {"PYTHON": sys.executable, "SETTLE_S": "0"} | variables
    result = subprocess.run(
        command, env=environment, capture_output=True, encoding="utf-8", timeout=600
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("install")
    run("bash", DEPLOY / "make-bundle.sh", home / "USB stick", "--native", "--watch")
    for script in (home / "USB stick").glob("*.sh"):
        script.chmod(0o644)
    (home / "systemctl").write_text(SYSTEMCTL, encoding="utf-8")
    (home / "systemctl").chmod(0o755)
    run("bash", home / "USB stick/install.sh", "--prefix", home / "root")
    return home


def upgrade(home, *options, good="releases", status=0):
    (home / "good").write_text(good, encoding="utf-8")
    (home / "restarts").write_bytes(b"")
    command = ("bash", home / "USB stick/install.sh", "--prefix", home / "root", *options)
    result = run(*command, status=status, SYSTEMCTL=str(home / "systemctl"))
    return result.stderr, (home / "restarts").read_text(encoding="utf-8").splitlines()


def current(home):
    return str((home / "root/opt/pibayes/current").readlink())


def replayed_label(home):
    (home / "fall.csv").write_bytes(simulate_fall().to_csv())
    result = run(home / "root/usr/local/bin/pibayes", "replay", "fall", home / "fall.csv")
    return json.loads(result.stdout)["label"]


def device_name(root):
    return load_config(root / "etc/pibayes/pibayes.toml").device


def test_two_installs_on_like_machines_get_names_of_their_own(home, tmp_path):
    run("bash", home / "USB stick/install.sh", "--prefix", tmp_path, "--no-broker")
    names = {device_name(root) for root in (home / "root", tmp_path)}
    assert len(names) == 2 and device_name(tmp_path) != "kiosk-1"
    assert not (tmp_path / "etc/mosquitto").exists()


def test_javascript_is_where_the_manual_says(home):
    manual = (DEPLOY.parent / "docs/model-format.md").read_text(encoding="utf-8")
    [path] = re.findall(r'"file://(/opt/.*?)"', manual)
    script = f"import('file://{home}/root{path}').then(m => console.log(typeof m.loadModel))"
    assert run("node", "-e", script).stdout == "function\n"


def test_the_log_outlasts_a_reboot_whatever_the_system_ships(home):
    folder = home / "root/usr/lib/systemd/journald.conf.d"
    folder.mkdir(parents=True)
    (folder / "40-rpi-volatile-storage.conf").write_bytes(b"[Journal]\nStorage=volatile\n")
    merged = run("systemd-analyze", f"--root={home}/root", "cat-config", "systemd/journald.conf")
    assert re.findall(r"(?m)^Storage=(\w+)", merged.stdout) == ["volatile", "persistent"]


@pytest.mark.parametrize("copies", [1, 2], ids=["alone", "repeated by pibayes.conf"])
def test_a_killed_broker_keeps_what_it_took(home, tmp_path, stopped_broker, cleanup, copies):
    folder = tmp_path / "conf.d"
    folder.mkdir()
    for number in range(copies):
        saving = home / "root/etc/mosquitto/conf.d/pibayes-saving.conf"
        shutil.copy(saving, folder / f"{number}.conf")
    settings = (
        f"allow_anonymous true\npersistence true\npersistence_location {tmp_path}/\n"
        f"include_dir {folder}"
    )
    broker, saved = stopped_broker.start(settings), tmp_path / "mosquitto.db"
    single("pibayes/a/open", "trapped", qos=1, retain=True, hostname="127.0.0.1", port=broker.port)
    wait_for(lambda: saved.exists() and b"trapped" in saved.read_bytes(), "nothing was saved")
    broker.stop()
    subscriber = Subscriber(broker.start(settings))
    cleanup.callback(subscriber.close)
    [kept] = wait_for(lambda: subscriber.on("open"), "the message was lost")
    assert kept.payload == b"trapped"


@pytest.mark.parametrize("command", ["ack", "retire", "scan", "reload"])
def test_under_sudo_the_command_runs_as_the_service(tmp_path, command):
    (tmp_path / "scratch").mkdir()
    stand_ins = {
        "readlink": "echo /usr/local/bin/pibayes",
        "mktemp": f"echo {tmp_path}/scratch",
        "install": "",
        "chown": "",
        "setpriv": 'echo "$@"',
    }
    for name, line in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n", encoding="utf-8")
        (tmp_path / name).chmod(0o755)
    launch = ("bash", DEPLOY / "launcher.sh", command, "/a.toml", "三楼 A")
    said = run(*launch, EUID="0", PATH=f"{tmp_path}:{os.environ['PATH']}").stdout
    assert said.startswith("--reuid pibayes") and said.endswith(f" {command} /a.toml 三楼 A\n")


def test_under_sudo_the_watchers_file_is_not_given_to_the_services_user(tmp_path):
    (tmp_path / "readlink").write_bytes(b"#!/bin/sh\necho /usr/local/bin/pibayes\n")
    (tmp_path / "readlink").chmod(0o755)
    script = (DEPLOY / "launcher.sh").read_text(encoding="utf-8")
    script = script.replace("$prefix/opt/pibayes/current/bin/pibayes", "echo")
    launch = ("bash", "-c", script, "pibayes", "pin", "/etc/pibayes-watch/watch.toml")
    said = run(*launch, EUID="0", PATH=f"{tmp_path}:{os.environ['PATH']}").stdout
    assert said == "pin /etc/pibayes-watch/watch.toml\n"


def test_the_watcher_is_installed_used_kept_and_removed(home, tmp_path, stopped_broker, launch):
    root, port = tmp_path / "root", free_port()
    folder, units = root / "etc/pibayes-watch", root / "etc/systemd/system"
    config, program = folder / "watch.toml", root / "usr/local/bin/pibayes"
    install = partial(run, "bash", home / "USB stick/install.sh", "--prefix", root)
    assert "enable --now pibayes-watch" in install("--watch").stdout
    assert not any(path.stat().st_mode & 0o007 for path in (folder, *folder.iterdir()))
    assert load_watch_config(config).board.port != KioskConfig().port
    drop_in = units / "pibayes-watch.service.d/installed.conf"
    text = drop_in.read_text(encoding="utf-8")
    drop_in.write_text(text.replace("=/opt/", f"={root}/opt/"), encoding="utf-8")
    assert "pibayes" not in run("systemd-analyze", "verify", units / "pibayes-watch.service").stderr

    text = config.read_text(encoding="utf-8").replace("/var/", f"{root}/var/")
    text = text.replace("1883", str(stopped_broker.port)).replace("8081", str(port))
    config.write_text(text, encoding="utf-8")
    (folder / "notify-urls").write_text(f"json://127.0.0.1:{free_port()}", encoding="utf-8")
    (folder / "heartbeat-url").write_text(f"http://127.0.0.1:{free_port()}/", encoding="utf-8")
    run("bash", "-c", 'echo 135790 | "$0" pin "$1"', program, config)
    # First the broker as Debian sets it up, and then as docs/security.md does.
    stopped_broker.start()
    watcher = launch([program, "watch", config])
    watcher.wait_for_log("Watching")
    wait_for(lambda: is_listening(port), lambda: watcher.log)
    stopped_broker.stop()
    accounts = root / "etc/mosquitto/pibayes"
    stopped_broker.start(f"password_file {accounts}/passwords\nacl_file {accounts}/acl")
    watcher.wait_for_log("Watching", 2)
    assert "No alert is open" in run(program, "ack", config).stderr
    run(program, "report", config, "--out", tmp_path / "record.html")
    assert b"<html" in (tmp_path / "record.html").read_bytes()
    watcher.terminate()
    assert "pibayes/+/ack" in (accounts / "acl").read_text(encoding="utf-8")

    kept = {path: path.read_bytes() for path in folder.iterdir()}
    systemctl = tmp_path / "systemctl"
    systemctl.write_bytes(
        b'#!/bin/sh\necho $* >>"$0.log"\ncase $1 in is-active) echo active;; show) echo 7;; esac\n'
    )
    systemctl.chmod(0o755)
    install(SYSTEMCTL=str(systemctl))
    assert kept == {path: path.read_bytes() for path in folder.iterdir()}
    install("--no-watch", SYSTEMCTL=str(systemctl))
    asked = (tmp_path / "systemctl.log").read_text(encoding="utf-8").splitlines()
    assert asked.count("restart pibayes-watch") == asked.count("disable --now pibayes-watch") == 1
    assert not drop_in.exists() and not (units / "pibayes-watch.service").exists()
    assert b"pibayes-watch" not in (accounts / "passwords").read_bytes()
    assert config.exists() and (root / "var/lib/pibayes-watch/watch.db").exists()


def test_every_dependency_is_pinned():
    project = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = chain(project["dependencies"], *project["optional-dependencies"].values())
    pins = (DEPLOY.parent / "constraints.txt").read_text(encoding="utf-8").lower()
    names = {re.match(r"[\w-]+", line)[0].lower() for line in wanted}
    assert names <= set(re.findall(r"(?m)^([\w-]+)==", pins))


def test_upgrade_restarts_the_service_and_keeps_configuration_and_state(home):
    config, database = home / "root/etc/pibayes/pibayes.toml", home / DATABASE
    edited = config.read_bytes().replace(device_name(home / "root").encode(), b"kiosk-1")
    config.write_bytes(edited)
    database.write_bytes(b"alerts")
    old = current(home)
    _, restarts = upgrade(home)
    assert restarts == [current(home)] != [old]
    assert (config.read_bytes(), database.read_bytes()) == (edited, b"alerts")
    assert replayed_label(home) == "fall"


def test_version_that_does_not_start_gives_way_to_the_old_one(home):
    old = current(home)
    database = home / DATABASE
    database.write_bytes(b"alerts")
    said, (tried, *_, restored) = upgrade(home, good=old, status=2)
    assert database.read_bytes() == b"alerts"
    assert [kept.read_bytes() for kept in database.parent.glob("*/*.db")] == [b"converted\n"]
    assert current(home) == restored == old
    assert not Path(tried).exists()
    assert "old version is still in use" in said
    assert replayed_label(home) == "fall"


def test_extra_missing_from_the_bundle_never_stops_the_service(home):
    old = current(home)
    said, restarts = upgrade(home, "--extras", "demo", status=2)
    assert "--extras" in said
    assert (restarts, current(home)) == ([], old)


def test_half_copied_bundle_is_refused(home, tmp_path):
    bundle = shutil.copytree(home / "USB stick", tmp_path / "bundle")
    (bundle / "pibayes.service").write_bytes(b"")
    result = run("bash", bundle / "install.sh", "--prefix", tmp_path / "root", status=2)
    assert "damaged" in result.stderr
    assert not (tmp_path / "root").exists()


def test_systemd_finds_no_fault_in_the_unit(home, tmp_path):
    unit = (home / "root/etc/systemd/system/pibayes.service").read_text(encoding="utf-8")
    path = tmp_path / "pibayes.service"
    path.write_text(unit.replace("=/opt/", f"={home}/root/opt/"), encoding="utf-8")
    # A misspelt key is only a warning, with status 0.
    assert "pibayes" not in run("systemd-analyze", "verify", path).stderr


def test_a_bundle_made_with_a_newer_python_has_all_that_bleak_needs_on_3_11():
    project = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text("utf-8"))["project"]
    ours = map(Requirement, project["optional-dependencies"]["ble"])
    on_a_pi = {"python_full_version": "3.11.2", "sys_platform": "linux", "extra": ""}
    needed = (r for r in map(Requirement, requires("bleak")) if r.marker.evaluate(on_a_pi))
    assert {r.name for r in needed} <= {r.name.replace("_", "-") for r in ours}


def test_scripts_pass_shellcheck():
    assert run("shellcheck", *DEPLOY.glob("*.sh"), DEPLOY.parent / ".ci/run").stdout == ""
