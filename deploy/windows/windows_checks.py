"""What can be known about the Windows zip without Windows. Each check returns its problems."""

import re
import struct
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.tags import compatible_tags, cpython_tags
from packaging.utils import canonicalize_name, parse_wheel_filename

PYTHON = "3.13"
PLATFORM = "win_amd64"
# Windows allows 259 characters, which must also hold the folder that the zip is unpacked in.
MAX_PATH_CHARACTERS = 160
_AMD64 = 0x8664
_SYSTEM_DLLS = re.compile(
    r"(api-ms-win-.*|advapi32|bcrypt|bcryptprimitives|cfgmgr32|combase|crypt32|iphlpapi|kernel32"
    r"|msvcrt|ncrypt|ntdll|ole32|oleaut32|pdh|powrprof|propsys|psapi|rpcrt4|secur32|shell32|user32"
    r"|userenv|version|winmm|ws2_32)\.dll"
)
"""Parts of Windows 10. The C++ runtime is not one."""


@dataclass(frozen=True)
class Wheel:
    path: Path
    name: str
    version: str
    requires: list[Requirement]
    requires_python: SpecifierSet


def read_wheels(folder: Path) -> dict[str, Wheel]:
    wheels: dict[str, Wheel] = {}
    for path in sorted(folder.glob("*.whl")):
        name, version, _, _ = parse_wheel_filename(path.name)
        with zipfile.ZipFile(path) as archive:
            entries = archive.namelist()
            [entry] = [e for e in entries if re.fullmatch(r"[^/]+\.dist-info/METADATA", e)]
            fields, _ = parse_email(archive.read(entry))
        requires = [Requirement(line) for line in fields.get("requires_dist", [])]
        python = SpecifierSet(fields.get("requires_python", ""))
        wheels[name] = Wheel(path, name, str(version), requires, python)
    return wheels


def unmet(root: str, wheels: Mapping[str, Wheel], python_version: str) -> list[str]:
    """What `root` needs on Windows and `wheels` lack. pip would answer for this machine."""
    windows = {
        "implementation_name": "cpython",
        "implementation_version": python_version,
        "os_name": "nt",
        "platform_machine": "AMD64",
        "platform_python_implementation": "CPython",
        "platform_release": "10",
        "platform_system": "Windows",
        "platform_version": "10.0.19045",
        "python_full_version": python_version,
        "python_version": PYTHON,
        "sys_platform": "win32",
    }
    lacking, seen, waiting = set(), set(), [Requirement(root)]
    while waiting:
        needed = waiting.pop()
        wheel = wheels.get(canonicalize_name(needed.name))
        if wheel is None or not needed.specifier.contains(wheel.version, prereleases=True):
            lacking.add(f"{needed.name}{needed.specifier}")
            continue
        for extra in {"", *needed.extras}:
            if (wheel.name, extra) not in seen:
                seen.add((wheel.name, extra))
                waiting += [
                    each
                    for each in wheel.requires
                    if not each.marker or each.marker.evaluate({**windows, "extra": extra})
                ]
    return sorted(lacking)


def check_wheels(
    root: str, wheels: Mapping[str, Wheel], python_version: str, constraints: str
) -> Iterator[str]:
    major, minor = map(int, PYTHON.split("."))
    abi = f"cp{major}{minor}"
    accepted = {
        *cpython_tags((major, minor), [abi], [PLATFORM]),
        *compatible_tags((major, minor), abi, [PLATFORM]),
    }
    pins = re.findall(r"(?m)^([\w.-]+)==([^\s;]+)", constraints)
    pinned = {(str(canonicalize_name(name)), version) for name, version in pins}
    for wheel in wheels.values():
        tags = parse_wheel_filename(wheel.path.name)[3]
        if accepted.isdisjoint(tags) or python_version not in wheel.requires_python:
            yield f"{wheel.path.name} is not for Python {python_version} on 64-bit Windows."
        if wheel.name != Requirement(root).name and (wheel.name, wheel.version) not in pinned:
            yield f"constraints.txt lacks {wheel.name}=={wheel.version}."
    for requirement in unmet(root, wheels, python_version):
        yield f"Windows needs {requirement}, which is missing."


def check_files(files: Mapping[str, Path]) -> Iterator[str]:
    """`files` maps each name in the zip to its source."""
    dlls = [PurePosixPath(name.lower()) for name in files if name.lower().endswith(".dll")]
    folded: dict[str, str] = {}
    for name, source in files.items():
        if len(name) > MAX_PATH_CHARACTERS:
            yield f"{name} is too long a path for Windows."
        if folded.setdefault(name.lower(), name) != name:
            yield f"{name} and {folded[name.lower()]} are one file on Windows."
        path = PurePosixPath(name.lower())
        if path.suffix not in (".pyd", ".dll") and name != "python/python.exe":
            continue
        imports = imported_dlls(source.read_bytes())
        if imports is None:
            yield f"{name} is not for 64-bit Windows."
            continue
        # A package adds its own NAME.libs or NAME/.libs to the search, and nobody else's.
        package = "/".join(path.parts[:4]).removesuffix(".libs")
        searched = {"python", str(path.parent), f"{package}.libs", f"{package}/.libs"}
        found = {dll.name for dll in dlls if str(dll.parent) in searched}
        for dll in imports:
            if dll not in found and not _SYSTEM_DLLS.fullmatch(dll):
                yield f"{name} needs {dll}, which is neither in the zip nor part of Windows."


def imported_dlls(image: bytes) -> list[str] | None:
    """The names in a program's import table, or None if it is not for 64-bit Windows."""
    if image[:2] != b"MZ":
        return None
    [header] = struct.unpack_from("<I", image, 0x3C)
    machine, section_count, optional_size = struct.unpack_from("<4xHH12xH", image, header)
    if machine != _AMD64:
        return None
    optional = header + 24
    sections = [
        struct.unpack_from("<12xIII", image, optional + optional_size + 40 * index)
        for index in range(section_count)
    ]

    def in_file(address: int) -> int:
        return next(
            int(offset + address - start)
            for start, size, offset in sections
            if start <= address < start + size
        )

    names = []
    [entry] = struct.unpack_from("<I", image, optional + 120)
    while entry and (name := struct.unpack_from("<12xI", image, in_file(entry))[0]):
        start = in_file(name)
        names.append(image[start : image.index(0, start)].decode().lower())
        entry += 20
    return names
