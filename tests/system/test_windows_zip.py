"""The Windows zip's checks and layout, on generated wheels. Nothing here runs on Windows."""

import struct
import zipfile

import pytest
from make_zip import unpack_wheels, write_zip
from windows_checks import check_files, check_wheels, read_wheels

PACKAGES = "python/Lib/site-packages"


def wheel(folder, name, *requires, tag="py3-none-any", python=">=3.9", files=()):
    fields = [f"Name: {name}", "Version: 1.0", f"Requires-Python: {python}"]
    fields += [f"Requires-Dist: {each}" for each in requires]
    with zipfile.ZipFile(folder / f"{name}-1.0-{tag}.whl", "w") as archive:
        archive.writestr(f"{name}-1.0.dist-info/METADATA", "\n".join(fields))
        for file in files:
            archive.writestr(file, file)


def wheel_problems(folder, pins="A==1.0\nb_c==1.0\n"):
    return list(check_wheels("app[trainer]", read_wheels(folder), "3.13.2", pins))


def program(*dlls, machine=0x8664):
    """A PE file with one section, which holds the import table."""
    image = bytearray(b"MZ".ljust(2048, b"\0"))
    struct.pack_into("<I", image, 0x3C, 64)
    struct.pack_into("<4sHH12xH", image, 64, b"PE", machine, 1, 240)
    struct.pack_into("<I", image, 88 + 120, 0x1000)
    struct.pack_into("<12xIII", image, 88 + 240, 0x1000, 1024, 1024)
    for index, dll in enumerate(dlls):
        struct.pack_into("<12xI", image, 1024 + 20 * index, 0x1200 + 64 * index)
        struct.pack_into("64s", image, 1536 + 64 * index, dll.encode())
    return bytes(image)


def file_problems(folder, contents):
    files = {name: folder / str(index) for index, name in enumerate(contents)}
    for name, path in files.items():
        path.write_bytes(contents[name])
    return list(check_files(files))


@pytest.mark.parametrize(
    ("tag", "python", "fits"),
    [
        ("cp313-cp313-win_amd64", ">=3.9", True),
        ("cp311-abi3-win_amd64", ">=3.9", True),
        ("py2.py3-none-any", ">=3.13.1", True),
        ("py3-none-any", "<3.13", False),
        ("cp311-cp311-win_amd64", ">=3.9", False),
        ("cp313-cp313t-win_amd64", ">=3.9", False),
        ("cp313-cp313-win32", ">=3.9", False),
        ("cp313-cp313-manylinux2014_x86_64", ">=3.9", False),
    ],
)
def test_each_wheel_must_suit_windows_and_its_python(tmp_path, tag, python, fits):
    wheel(tmp_path, "app", "a")
    wheel(tmp_path, "a", tag=tag, python=python)
    refusal = f"a-1.0-{tag}.whl is not for Python 3.13.2 on 64-bit Windows."
    assert wheel_problems(tmp_path) == ([] if fits else [refusal])


def test_what_is_missing_is_judged_as_windows_would(tmp_path):
    wheel(tmp_path, "app", "a[fast]; extra == 'trainer'", "pytest; extra == 'dev'")
    wheel(
        tmp_path,
        "a",
        "app",
        "B.C>=2; extra == 'fast'",
        "colorama; platform_system == 'Windows'",
        "tzdata; sys_platform == 'win32'",
        "dbus; sys_platform == 'linux'",
        "backport; python_version < '3.13'",
    )
    wheel(tmp_path, "b_c")
    assert wheel_problems(tmp_path) == [
        f"Windows needs {name}, which is missing." for name in ("B.C>=2", "colorama", "tzdata")
    ]


def test_each_wheel_must_be_pinned(tmp_path):
    wheel(tmp_path, "app", "a")
    wheel(tmp_path, "a")
    assert wheel_problems(tmp_path, pins="a==2.0\n") == ["constraints.txt lacks a==1.0."]


@pytest.mark.parametrize(
    ("folder", "is_found"),
    [
        ("python", True),
        (f"{PACKAGES}/a/core", True),
        (f"{PACKAGES}/a.libs", True),
        (f"{PACKAGES}/a/.libs", True),
        (f"{PACKAGES}/b.libs", False),
    ],
)
def test_the_cpp_runtime_must_be_where_it_will_be_found(tmp_path, folder, is_found):
    module = f"{PACKAGES}/a/core/fast.pyd"
    contents = {
        module: program("KERNEL32.dll", "api-ms-win-crt-heap-l1-1-0.dll", "MSVCP140.dll"),
        f"{folder}/msvcp140.dll": program(),
    }
    refusal = f"{module} needs msvcp140.dll, which is neither in the zip nor part of Windows."
    assert file_problems(tmp_path, contents) == ([] if is_found else [refusal])


def test_files_that_windows_cannot_use_are_refused(tmp_path):
    contents = {"a.pyd": b"\x7fELF", "b.dll": program(machine=0x14C), "c": b"", "C": b""}
    assert file_problems(tmp_path, {**contents, "d" * 161: b""}) == [
        "a.pyd is not for 64-bit Windows.",
        "b.dll is not for 64-bit Windows.",
        "C and c are one file on Windows.",
        f"{'d' * 161} is too long a path for Windows.",
    ]


def test_the_zip_holds_unpacked_wheels_and_a_launcher_that_cmd_can_read(tmp_path):
    wheel(tmp_path, "a", files=["a/x.py", "a-1.0.data/platlib/y.py", "a-1.0.data/scripts/z"])
    out = tmp_path / "新 文件夹" / "app.zip"
    write_zip(unpack_wheels(tmp_path, tmp_path / "unpacked"), out)
    with zipfile.ZipFile(out) as archive:
        assert archive.namelist() == [
            f"{PACKAGES}/a-1.0.dist-info/METADATA",
            f"{PACKAGES}/a/x.py",
            f"{PACKAGES}/y.py",
            "python/python313._pth",
            "pibayes.bat",
        ]
        assert b"Lib\\site-packages" in archive.read("python/python313._pth").split()
        launcher = archive.read("pibayes.bat")
    before_utf8, found, _ = launcher.partition(b"chcp 65001")
    assert found and before_utf8.isascii()
    assert launcher.count(b"\n") == launcher.count(b"\r\n")
    assert launcher.count(b"%~dp0") == launcher.count(b'"%~dp0')
