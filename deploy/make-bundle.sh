#!/usr/bin/env bash
# Runs on a laptop. The bundle needs no execute bits or links, so a FAT stick can carry it.
set -euo pipefail

usage() {
    cat <<'END'
Gather all that a Pi needs to install pibayes without the internet.

Usage: bash deploy/make-bundle.sh FOLDER [--extras NAME,NAME] [--watch] [--mosquitto-from MIRROR]
                                  [--native]

  FOLDER            A new folder, such as /media/stick/pibayes-bundle.
  --extras          Optional parts to include.
  --watch           Include what install.sh --watch needs.
  --mosquitto-from  Include Mosquitto, from the Debian mirror at this address.
                    Needs apt-get and debian-archive-keyring.
  --native          For a machine like this one, instead of arm64 with Python 3.11 or 3.13.
END
}
fail() { echo "make-bundle.sh: $*" >&2; exit 2; }

checkout=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
out='' extras='' mirror='' native='' watch=''
while (($#)); do
    case $1 in
        --extras) (($# > 1)) || fail "--extras needs names."; extras=$2; shift ;;
        --mosquitto-from) (($# > 1)) || fail "--mosquitto-from needs an address."; mirror=$2; shift ;;
        --watch) watch=notify,kiosk ;;
        --native) native=yes ;;
        -h | --help) usage; exit ;;
        -*) fail "unknown option $1. See --help." ;;
        *) [[ -z $out ]] || fail "give one folder. Put quotes round a name with spaces."; out=$1 ;;
    esac
    shift
done
[[ -n $out ]] || fail "name the folder to make. See --help."
[[ ! -e $out ]] || fail "$out already exists. Remove it, or name a new folder."
for extra in ${extras//,/ }; do
    sed -n '/^\[project.optional-dependencies\]/,/^\[/p' "$checkout/pyproject.toml" |
        grep -q "^$extra = " || fail "there is no extra \"$extra\". pyproject.toml lists them."
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/bundle
mkdir -p "$bundle/wheels"

pip() { "$python" -m pip --quiet --disable-pip-version-check "$@" >&2; }

download_wheels() {
    local parts=$extras${extras:+${watch:+,}}$watch
    pip download --only-binary :all: --dest "$bundle/wheels" --constraint "$checkout/constraints.txt" \
        "$@" pip "$wheel${parts:+[$parts]}"
}

# A small apt repository of Mosquitto and all it depends on. The Pi takes only what it lacks.
download_mosquitto() {
    local suite=$1 architecture=arm64 root=$work/apt-$1 debs=$bundle/debs/$1 deb name
    [[ -z $native ]] || architecture=$(dpkg --print-architecture)
    mkdir -p "$root/lists/partial" "$root/archives/partial" "$debs"
    touch "$root/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
        >"$root/sources.list"
    local apt=(apt-get -qq -o "Dir::State=$root" -o "Dir::State::Status=$root/status"
        -o "Dir::Cache=$root" -o "Dir::Etc::SourceList=$root/sources.list" -o Dir::Etc::SourceParts=-
        -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none -o Debug::NoLocking=true)
    "${apt[@]}" --error-on=any update >&2
    "${apt[@]}" -y --download-only --no-install-recommends install mosquitto >&2
    for deb in "$root"/archives/*.deb; do
        name=$(dpkg-deb --field "$deb" Package).deb
        cp "$deb" "$debs/$name"
        dpkg-deb --field "$deb"
        printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' \
            "$name" "$(wc -c <"$deb")" "$(sha256sum <"$deb" | cut -d' ' -f1)"
    done >"$debs/Packages"
}

echo "Gathering packages ..." >&2
pip wheel --no-deps --wheel-dir "$work" "$checkout"
wheel=$(echo "$work"/pibayes-*.whl)
if [[ -n $native ]]; then
    download_wheels
else
    # pip wants each tag spelt out. Bookworm has glibc 2.36.
    platforms=(--platform manylinux2014_aarch64)
    for minor in {17..36}; do platforms+=(--platform "manylinux_2_${minor}_aarch64"); done
    for version in 3.11 3.13; do download_wheels --python-version "$version" "${platforms[@]}"; done
fi
if [[ -n $mirror ]]; then
    for suite in bookworm trixie; do download_mosquitto "$suite"; done
fi

cp "$checkout"/deploy/{install.sh,launcher.sh,pibayes.service,pibayes-watch.{service,conf,toml}} "$bundle/"
cp -R "$checkout"/deploy/{examples,node,screen} "$checkout/docs" "$bundle/"
if [[ -d $checkout/deploy/mosquitto ]]; then cp -R "$checkout/deploy/mosquitto" "$bundle/"; fi
checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
# The examples are left out, since people edit them on the stick.
(cd "$bundle" && find . -type f ! -path './examples/*' -exec "${checksum[@]}" {} +) >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" "$bundle/"
mkdir -p "$(dirname "$out")"
cp -R "$bundle" "$out"
echo "Made $out. On the Pi, in that folder: sudo bash install.sh${extras:+ --extras $extras}${watch:+ --watch}"
