#!/usr/bin/env bash
# Each run builds a new venv beside the one in use, and switches only once that works.
set -euo pipefail
umask 022
export PATH=$PATH:/usr/sbin:/sbin DEBIAN_FRONTEND=noninteractive

usage() {
    cat <<'END'
Install or upgrade pibayes, from a bundle (no internet needed) or from a checkout.

Usage: sudo bash install.sh [--extras NAME,NAME] [--watch | --no-watch] [--no-broker] [--prefix FOLDER]

  --extras     Optional parts. The default is those installed before; "" is none.
  --watch      Also run the watcher here: phones and the staff board. Upgrades remember it.
  --no-watch   Remove that watcher. Its settings and records stay.
  --no-broker  Do not install Mosquitto.
  --prefix     A trial: put the files under FOLDER, and leave users, packages and services alone.
END
}
say() { echo "$*" >&2; }
fail() { say "install.sh: $*"; exit 2; }

here=$(cd "$(dirname "$0")" && pwd)
prefix='' wants_broker=yes
unset extras watch
while (($#)); do
    case $1 in
        --extras) (($# > 1)) || fail "--extras needs names."; extras=$2; shift ;;
        --prefix) [[ -n ${2:-} ]] || fail "--prefix needs a folder."; prefix=$(realpath -m "$2"); shift ;;
        --watch) watch=notify,kiosk ;;
        --no-watch) watch='' ;;
        --no-broker) wants_broker='' ;;
        -h | --help) usage; exit ;;
        *) fail "unknown option $1. See: bash install.sh --help" ;;
    esac
    shift
done
prefix=${prefix%/}
home=$prefix/opt/pibayes
config=$prefix/etc/pibayes/pibayes.toml
state=$prefix/var/lib/pibayes
unit=$prefix/etc/systemd/system/pibayes.service
watch_folder=$prefix/etc/pibayes-watch
watch_unit=$prefix/etc/systemd/system/pibayes-watch.service
accounts=$prefix/etc/mosquitto/pibayes/accounts
launcher=$prefix/usr/local/bin/pibayes
# The system's own Python, since lgpio comes as a system package.
python=${PYTHON:-/usr/bin/python3}
systemctl=${SYSTEMCTL:-}
if [[ -z $prefix && -d /run/systemd/system ]]; then systemctl=systemctl; fi
previous='' release='' was_running='' switched='' had_watch='' was_watching=''

check_machine() {
    [[ -n $prefix || $EUID == 0 ]] || fail "needs root. Put sudo before the command."
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "needs Python 3.11 or later. Use Raspberry Pi OS Bookworm or Trixie."
    if [[ -f $here/SHA256SUMS ]]; then
        (cd "$here" && sha256sum --check --quiet SHA256SUMS >&2) ||
            fail "$here is damaged. Copy the bundle again, and eject the stick before pulling it."
    elif [[ ! -f $here/../pyproject.toml ]]; then
        fail "$here is neither a whole bundle nor part of a checkout. Copy the whole folder."
    fi
}

# From the bundle's own Debian packages if it has some, and otherwise from the network.
add_package() {
    local debs lists status=0
    debs=$here/debs/$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    if [[ ! -d $debs ]]; then
        timeout 120 apt-get -qq -o Acquire::Retries=0 update && apt-get -qq -y --no-remove install "$1"
        return
    fi
    lists=$(mktemp -d)
    ln -s "$debs" "$lists/debs"
    mkdir -p "$lists/lists/partial"
    echo "deb [trusted=yes] file:$lists/debs ./" >"$lists/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$lists/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$lists/lists" -o APT::Sandbox::User=root)
    "${apt[@]}" update && "${apt[@]}" -y --no-remove --no-install-recommends install "$1" || status=$?
    rm -rf "$lists"
    return "$status"
}

build_release() {
    local pip=("$release/bin/python" -I) options=() parts=$extras${extras:+${watch:+,}}$watch
    if [[ -f $here/SHA256SUMS ]]; then
        # pip runs from its own wheel, so python3-venv is not needed.
        "$python" -m venv --system-site-packages --without-pip "$release"
        local wheels=("$here"/wheels/pip-*.whl "$here"/wheels/pibayes-*.whl)
        pip+=("${wheels[0]}/pip" --isolated)
        options=(--no-index --find-links "$here/wheels" "${wheels[1]}${parts:+[$parts]}")
    else
        [[ -n $prefix ]] || "$python" -c 'import ensurepip' 2>/dev/null || add_package python3-venv >&2
        "$python" -m venv --system-site-packages "$release"
        pip+=(-m pip)
        options=(--constraint "$here/../constraints.txt" "$here/..${parts:+[$parts]}")
    fi
    # The system's packages are visible for lgpio's sake alone; its gpiozero is too old for a Pi 5.
    "${pip[@]}" install --quiet --disable-pip-version-check --no-cache-dir --ignore-installed \
        --no-warn-conflicts "${options[@]}" >&2 ||
        fail "the packages did not install. Is the card full? A checkout needs the internet;" \
            "a bundle needs a 64-bit system, and to be made with the same --extras and --watch."
    echo "$extras" >"$release/extras"
    echo "$watch" >"$release/watch"
    install -m 644 "$here/pibayes.service" "$here/launcher.sh" "$release/"
}

try_release() {
    "$release/bin/python" -I - "$extras" "${was_running:+$config}" \
        "${was_watching:+$watch_folder/watch.toml}" <<'END' ||
import sys
from importlib.metadata import metadata
from pathlib import Path

import gpiozero, numpy, pibayes.runtime
from pibayes.service.config import load_config
from pibayes.base.errors import PibayesError
from pibayes.sensors.plan import plan_sensor
from pibayes.watch.config import load_watch_config

extras, path, watch_path = sys.argv[1:]
known = metadata("pibayes").get_all("Provides-Extra")
if unknown := set(extras.split(",")) - {"", *known}:
    sys.exit(f"There is no extra {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")
try:
    pibayes.load_model("fall")
    if path:
        config = load_config(Path(path))
        for sensor in config.sensors:
            plan_sensor(config, sensor)
    if watch_path:
        load_watch_config(Path(watch_path))
except PibayesError as error:
    sys.exit(str(error))
END
        fail "the new version failed its trial, for the reason above."
}

add_user_and_folders() {
    mkdir -p "${config%/*}" "${state%/*}" "${unit%/*}" "${launcher%/*}"
    [[ -d $state ]] || mkdir -m 700 "$state"
    local example=kiosk.toml
    if [[ ,$extras, == *,kiosk,* ]]; then example=kiosk-page.toml; fi
    if [[ ! -e $config ]]; then
        # Random: new Pis share a host name, and cloned cards a machine id too.
        local name
        name=kiosk-$("$python" -c 'import os; print(os.urandom(3).hex())')
        sed "s/\"kiosk-1\"/\"$name\"/" "$here/examples/$example" >"$config.new"
        mv "$config.new" "$config"
    fi
    [[ -z $prefix ]] || return 0
    [[ -d /etc/credstore ]] || mkdir -m 700 /etc/credstore
    local group
    for group in pibayes dialout gpio bluetooth; do groupadd --system --force "$group"; done
    id pibayes &>/dev/null ||
        useradd --system --gid pibayes --home-dir "$state" --shell /usr/sbin/nologin pibayes
    usermod --append --groups dialout,gpio,bluetooth pibayes
    # A restored folder may belong to another card's user number.
    chown -hR pibayes: "$state"
}

switch_to() {
    install -m 644 "$1/pibayes.service" "$unit.new" && install -m 755 "$1/launcher.sh" "$launcher.new" &&
        ln -sfn "$1" "$home/current.new" &&
        sync -f "$home" && # A power cut must not leave the link pointing at empty files.
        mv "$unit.new" "$unit" && mv "$launcher.new" "$launcher" &&
        mv -T "$home/current.new" "$home/current" &&
        { [[ -z $systemctl ]] || "$systemctl" daemon-reload; }
}

restart_and_see_it_stay_up() {
    local pid name=${1:-pibayes}
    "$systemctl" restart "$name" || return
    pid=$("$systemctl" show --value --property MainPID "$name")
    sleep "${SETTLE_S:-10}"
    [[ $pid != 0 && $pid == $("$systemctl" show --value --property MainPID "$name") ]]
}

# A new version may convert the database to a form that the old one refuses.
stop_and_copy_database() {
    "$systemctl" stop pibayes && mkdir -m 700 "$release/copying" &&
        find "$state" -maxdepth 1 -type f -name 'pibayes.db*' -exec cp -pt "$release/copying" {} + &&
        mv "$release/copying" "$release/database-before"
}

put_database_back() {
    local kept
    [[ -f $release/database-before/pibayes.db ]] && "$systemctl" stop pibayes &&
        kept=$(mktemp -d "$state/failed-upgrade-XXXXXX") && mv "$state"/pibayes.db* "$kept/" &&
        mv "$release"/database-before/* "$state/" && chown --reference "$state" "$kept" &&
        say "The database is back as it was. The new version's is kept in $kept."
}

restart_old_version() {
    [[ -z $was_running ]] || restart_and_see_it_stay_up ||
        { put_database_back && restart_and_see_it_stay_up; }
}

undo() {
    set +e
    trap '' HUP INT TERM PIPE
    if [[ -n $switched ]]; then
        [[ -n $previous ]] || return
        # Even if switching back fails: on a full card the first switch never happened either.
        switch_to "$previous"
        if ! restart_old_version || [[ $(readlink -f "$home/current") != "$previous" ]]; then
            say "THE OLD VERSION DID NOT COME BACK. Nothing may be watching. See: journalctl -u pibayes"
            return
        fi
    fi
    rm -rf "$release"
    [[ -z $previous ]] || say "The upgrade failed. The old version is still in use."
}

add_system_packages() {
    if [[ -n $wants_broker && ( -z $previous || -d $here/debs ) ]] && ! command -v mosquitto >/dev/null; then
        say "Installing the Mosquitto broker ..."
        add_package mosquitto >&2 || true
    fi
    if [[ -n $wants_broker ]] && ! command -v mosquitto >/dev/null; then
        say "Mosquitto is not installed, so alerts reach nobody else until you name a broker under"
        say "[mqtt], or run with the internet: sudo apt install mosquitto"
    fi
    if [[ ,$extras, == *,ble,* ]] && ! command -v bluetoothctl >/dev/null; then
        add_package bluez >&2 || say "A Bluetooth sensor needs BlueZ: sudo apt install bluez"
    fi
    if ! "$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("lgpio"))'; then
        say "A buzzer, light or button needs lgpio: sudo apt install python3-lgpio"
    fi
}

# Writes the lines into another service's settings, and has that service take them if they are new.
add_settings() {
    local service=$1 file=$prefix$2 lines
    lines=$(printf '%s\n' "# Written by the pibayes installer." "${@:3}")
    [[ $(cat "$file" 2>/dev/null) != "$lines" ]] || return 0
    mkdir -p "${file%/*}" && echo "$lines" >"$file.new" && mv "$file.new" "$file" &&
        { [[ -z $systemctl ]] || "$systemctl" try-reload-or-restart "$service"; } && return
    say "Could not apply $file. Run the installer again, then restart the Pi."
}

set_up_other_services() {
    # Raspberry Pi OS keeps the log in memory. 60 overrides its 40, and yields to raspi-config's 80.
    add_settings systemd-journald /etc/systemd/journald.conf.d/60-pibayes.conf \
        '[Journal]' Storage=persistent SystemMaxUse=100M
    # The journal moves to the card only when told to, or at the next boot.
    [[ -z $systemctl || -n $prefix ]] || journalctl --flush || true
    if [[ -n $wants_broker ]] && { [[ -n $prefix ]] || command -v mosquitto >/dev/null; }; then
        # Otherwise a power cut loses up to half an hour of queued messages.
        add_settings mosquitto /etc/mosquitto/conf.d/pibayes-saving.conf \
            'autosave_interval 1' 'autosave_on_changes true'
    fi
}

add_javascript() {
    [[ ! $here -ef $home/deploy ]] || return 0
    mkdir -p "$home/deploy" && cp -R --no-preserve=mode "$here/node" "$home/deploy/" && return
    say "Could not copy the JavaScript scorer. Only Node-RED and your own scripts need it."
}

change_account() {
    mkdir -p "${accounts%/*/*}" &&
        "$python" "$here/mosquitto/manage.py" --folder "${accounts%/*}" "$@" pibayes-watch >/dev/null &&
        { [[ -z $systemctl ]] || "$systemctl" try-reload-or-restart mosquitto; }
}

# An open broker ignores the account, so the watcher goes on working when the broker is secured.
add_watchers_account() {
    [[ -n $wants_broker ]] && { [[ -d $accounts/pibayes-watch ]] || change_account add watcher; } &&
        cat "$accounts/pibayes-watch/password" >"$watch_folder/mqtt-password" && return
    say "The watcher has no account on a broker. Make one with the role watcher, name it under"
    say "[mqtt] in $watch_folder/watch.toml, and put its password in mqtt-password beside that."
}

add_watcher() {
    [[ -d $watch_folder ]] || mkdir -m 750 "$watch_folder"
    [[ -e $watch_folder/watch.toml ]] ||
        install -m 640 "$here/pibayes-watch.toml" "$watch_folder/watch.toml"
    local file
    for file in "$watch_folder"/{mqtt-password,notify-urls,heartbeat-url}; do
        [[ -e $file ]] || install -m 640 /dev/null "$file"
    done
    [[ -s $watch_folder/mqtt-password ]] || add_watchers_account
    if [[ -z $prefix ]] && ! grep -q '^pibayes-watch:' /etc/passwd; then
        # A watcher that was set up by hand holds the name for as long as it runs.
        [[ -z $was_watching ]] || "$systemctl" stop pibayes-watch
        useradd --system --user-group --home-dir /nonexistent --shell /usr/sbin/nologin pibayes-watch
    fi
    install -m 644 "$here/pibayes-watch.service" "$watch_unit"
    install -D -m 644 "$here/pibayes-watch.conf" "$watch_unit.d/installed.conf"
    [[ -z $systemctl ]] || "$systemctl" daemon-reload
    [[ -z $was_watching ]] || restart_and_see_it_stay_up pibayes-watch ||
        fail "pibayes is upgraded, but THE WATCHER DID NOT STAY UP, so no phone will ring." \
            "See: journalctl -u pibayes-watch"
}

remove_watcher() {
    [[ -z $systemctl ]] || "$systemctl" disable --now pibayes-watch
    rm -f "$watch_unit" "$watch_unit.d/installed.conf"
    [[ -z $systemctl ]] || "$systemctl" daemon-reload
    if cmp -s "$accounts/pibayes-watch/password" "$watch_folder/mqtt-password"; then
        rm "$watch_folder/mqtt-password"
        change_account remove || say "Could not remove the broker's account pibayes-watch."
    fi
    say "The watcher is removed, so this Pi rings no phone. Its settings stay in $watch_folder,"
    say "and its records in $prefix/var/lib/private/pibayes-watch."
}

main() {
    check_machine
    mkdir -p "$home/releases"
    home=$(realpath "$home")
    exec 9<"$home"
    flock --nonblock 9 || fail "another install is running. Wait for it to end."
    if [[ -d $home/current ]]; then previous=$(readlink -f "$home/current"); fi
    extras=${extras-$(cat "$home/current/extras" 2>/dev/null || true)}
    [[ $extras =~ ^[a-z,-]*$ ]] || fail "--extras takes names with commas between, and no spaces."
    if [[ -n $systemctl && $("$systemctl" is-active pibayes) == activ* ]]; then was_running=yes; fi
    had_watch=$(cat "$home/current/watch" 2>/dev/null || true)
    watch=${watch-$had_watch}
    if [[ -n $watch && -n $systemctl && $("$systemctl" is-active pibayes-watch) == activ* ]]; then
        was_watching=yes
    fi

    release=$(mktemp -d "$home/releases/$(date +%Y%m%d)-XXXXXX")
    trap undo EXIT
    chmod 755 "$release"
    say "Installing pibayes into $release ..."
    build_release
    try_release
    add_user_and_folders
    switched=yes
    switch_to "$release" || fail "could not switch to the new version. Is the card full?"
    if [[ -n $was_running ]]; then
        stop_and_copy_database || fail "could not copy the database. Is the card full?"
        restart_and_see_it_stay_up || fail "the new version did not stay up. See: journalctl -u pibayes"
    fi
    trap - EXIT

    rm -rf "$release/database-before"
    find "$home/releases" -mindepth 1 -maxdepth 1 ! -name "${release##*/}" ! -name "${previous##*/}" \
        -exec rm -rf {} +
    if [[ -z $prefix ]]; then
        [[ -n $previous ]] || systemctl --quiet enable pibayes
        add_system_packages 9<&-
    fi
    set_up_other_services
    add_javascript
    if [[ -n $watch ]]; then add_watcher; elif [[ -n $had_watch ]]; then remove_watcher; fi
    if [[ -n $was_running ]]; then
        echo "pibayes is upgraded and running."
    else
        echo "pibayes is installed, but is not running yet. Next:"
        echo "  sudo pibayes scan"
        echo "  sudo nano $config"
        echo "  sudo pibayes check $config --test-alert"
        if [[ ,$extras, == *,kiosk,* ]]; then echo "  sudo pibayes pin $config"; fi
        echo "  sudo systemctl enable --now pibayes"
    fi
    if [[ -n $watch && -z $was_watching ]]; then
        echo "The watcher is installed, but is not running yet. Next:"
        echo "  sudo nano $watch_folder/notify-urls      # the phones"
        echo "  sudo nano $watch_folder/heartbeat-url    # who notices if this Pi dies"
        echo "  sudo pibayes watch $watch_folder/watch.toml --test"
        echo "  sudo pibayes pin $watch_folder/watch.toml"
        echo "  sudo systemctl enable --now pibayes-watch"
    fi
}

main
