"""Build the trainer's app as a zip for 64-bit Windows, with its own Python.

Building needs the internet and micromamba, which fetches conda-forge's Python. The zip needs
neither, nor an administrator. It is checked as it is built, but has never run on Windows.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from windows_checks import PLATFORM, PYTHON, check_files, check_wheels, read_wheels, unmet

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
CONSTRAINTS = CHECKOUT / "constraints.txt"
ROOT = "pibayes[trainer]"
_UNUSED_FOLDERS = {"site-packages", "test", "idlelib", "tkinter", "turtledemo", "ensurepip"}
# Windows 10 has its own C runtime (api-ms-*, ucrtbase), and ignores a copy.
_UNUSED_BINARIES = (
    "api-ms-",
    "ucrtbase",
    "tcl",
    "tk",
    "zlib1",
    "_tkinter",
    "_test",
    "vcamp",
    "vccor",
)


def fetch_python(prefix: Path) -> str:
    """Returns its full version."""
    create = ["micromamba", "create", "--quiet", "--yes", "--platform", "win-64", "--prefix"]
    channel = ["--override-channels", "--channel", "conda-forge"]
    subprocess.run([*create, str(prefix), *channel, f"python={PYTHON}"], check=True)
    [record] = prefix.glob(f"conda-meta/python-{PYTHON}.*.json")
    return str(json.loads(record.read_bytes())["version"])


def python_files(prefix: Path) -> dict[str, Path]:
    """Every DLL goes beside python.exe, where Windows looks without conda's help."""
    files = {"python/python.exe": prefix / "python.exe"}
    for pattern, folder in (("Library/bin/*.dll", ""), ("*.dll", ""), ("DLLs/*.pyd", "DLLs/")):
        for path in prefix.glob(pattern):
            if not path.name.startswith(_UNUSED_BINARIES):
                files[f"python/{folder}{path.name}"] = path
    for name, path in _files_under(prefix / "Lib").items():
        if name.partition("/")[0] not in _UNUSED_FOLDERS and path.suffix != ".pyc":
            files[f"python/Lib/{name}"] = path
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        licences = Path(package["extracted_package_dir"], "info/licenses")
        for name, path in _files_under(licences).items():
            files[f"python/licences/{package['name']}/{name}"] = path
    return files


def fetch_wheels(folder: Path, python_version: str) -> None:
    """A level at a time: left to itself, pip picks the dependencies of this machine."""
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", str(folder), str(CHECKOUT)], check=True)
    download = [*pip, "download", "--no-deps", "--only-binary", ":all:", "--dest", str(folder)]
    download += ["--platform", PLATFORM, "--python-version", python_version]
    asked: set[str] = set()
    while wanted := set(unmet(ROOT, read_wheels(folder), python_version)) - asked:
        subprocess.run([*download, "--constraint", str(CONSTRAINTS), *sorted(wanted)], check=True)
        asked |= wanted


def unpack_wheels(wheels: Path, folder: Path) -> dict[str, Path]:
    """Unpacked now, so that nothing has to be installed there."""
    for wheel in wheels.glob("*.whl"):
        shutil.unpack_archive(wheel, folder, "zip")
    for library in [*folder.glob("*.data/purelib"), *folder.glob("*.data/platlib")]:
        shutil.copytree(library, folder, dirs_exist_ok=True)
    return {
        f"python/Lib/site-packages/{name}": path
        for name, path in _files_under(folder).items()
        if not name.partition("/")[0].endswith(".data")
    }


def write_zip(files: Mapping[str, Path], out: Path) -> None:
    texts = {
        "pibayes.bat": (HERE / "pibayes.bat").read_text(encoding="utf-8"),
        # With this file, Python ignores the registry, PYTHONPATH and any other Python's packages.
        f"python/python{PYTHON.replace('.', '')}._pth": ".\nDLLs\nLib\nLib\\site-packages\n",
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    partial = out.with_name(f"{out.name}.partial")
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, source in sorted(files.items()):
            archive.write(source, name)
        # The launcher is last, so that it does not appear while the rest is still being unpacked.
        for name, text in reversed(texts.items()):
            archive.writestr(name, text.replace("\n", "\r\n"))
    partial.replace(out)


def _files_under(folder: Path) -> dict[str, Path]:
    return {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}


def build(out: Path, work: Path) -> None:
    print("Gathering Python and the packages ...", file=sys.stderr)
    version = fetch_python(work / "python")
    fetch_wheels(work / "wheels", version)
    wheels = read_wheels(work / "wheels")
    files = python_files(work / "python") | unpack_wheels(work / "wheels", work / "packages")
    pins = CONSTRAINTS.read_text(encoding="utf-8")
    if problems := [*check_wheels(ROOT, wheels, version, pins), *check_files(files)]:
        sys.exit("\n".join([*problems, "No zip was made."]))
    write_zip(files, out)
    unpacked_mb = sum(path.stat().st_size for path in files.values()) / 1e6
    print(
        f"Made {out}: {out.stat().st_size / 1e6:.0f} MB, or {unpacked_mb:.0f} MB unpacked, with "
        f"Python {version} and {len(wheels)} wheels.\n"
        "It passed the checks, but has not run on Windows."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the zip to write")
    out = parser.parse_args().out
    if out.suffix.lower() != ".zip" or out.is_dir():
        parser.error(f"{out} is not the name of a .zip file.")
    if not shutil.which("micromamba"):
        parser.error("install micromamba first. It fetches Python for Windows.")
    try:
        with tempfile.TemporaryDirectory() as work:
            build(out, Path(work))
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"{error}\nNo zip was made.")


if __name__ == "__main__":
    main()
