#!/usr/bin/env bash
# Installed as /usr/local/bin/pibayes. Under sudo, the commands that use the state folder or a sensor
# run as the service's user, so they have its rights and leave no file that it cannot open.
set -euo pipefail

prefix=$(readlink -f "$0")
prefix=${prefix%/usr/local/bin/pibayes}
program=$prefix/opt/pibayes/current/bin/pibayes
if [[ $EUID != 0 || -n $prefix || ! ${1:-} =~ ^(run|reload|scan|check|ack|retire|standby|seed|pin)$ ]]; then
    exec "$program" "$@"
fi

arguments=()
for argument in "$@"; do
    if [[ -f $argument && $argument == *[./]* ]]; then argument=$(realpath -s -- "$argument"); fi
    # The watcher's folders are closed to the service's user. A PIN goes to its folder's owner.
    if [[ $argument == /etc/pibayes-watch/* ]]; then exec "$program" "$@"; fi
    arguments+=("$argument")
done

# As in the unit: a working directory in memory for lgpio, and the broker's password.
scratch=$(mktemp -d /run/pibayes-command.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
if [[ -f /etc/credstore/mqtt-password ]]; then
    install -m 400 -o pibayes /etc/credstore/mqtt-password "$scratch/"
    export CREDENTIALS_DIRECTORY=$scratch
fi
# The service's user cannot read a home folder, where a fault log usually is.
if [[ $1 == seed ]]; then
    for index in "${!arguments[@]}"; do
        log=${arguments[index]}
        if [[ -f $log && ${log,,} =~ \.csv(\.gz)?$ ]]; then
            install -m 400 -o pibayes -- "$log" "$scratch/"
            arguments[index]=./${log##*/}
        fi
    done
fi
chown pibayes: "$scratch"
cd "$scratch"
umask 077
GPIOZERO_PIN_FACTORY=${GPIOZERO_PIN_FACTORY:-lgpio} \
    setpriv --reuid pibayes --regid pibayes --init-groups "$program" "${arguments[@]}"
