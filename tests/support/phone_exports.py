"""A signal written as Sensor Logger and phyphox describe their exports. No phone made these."""

import io
import zipfile

import numpy as np

G = 9.80665
STYLES = [(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ",")]


def as_text(header, rows, separator=",", decimal="."):
    lines = [separator.join(cell.replace(".", decimal) for cell in row) for row in rows]
    return "\n".join([separator.join(header), *lines, ""]).encode()


def plain(signal):
    return as_text(["t", "ax", "ay", "az"], [map(repr, row) for row in signal.T.tolist()])


def phyphox(signal, *style, name="Acceleration"):
    axes = [f"{name} {axis}".strip() + " (m/s^2)" for axis in "xyz"]
    header = [f'"{each}"' for each in ["Time (s)", *axes, "Absolute acceleration (m/s^2)"]]
    table = np.vstack([signal[0], signal[1:] * G, np.linalg.norm(signal[1:], axis=0) * G])
    rows = [[f"{value:.9E}".replace("E+0", "E") for value in row] for row in table.T.tolist()]
    return {
        "meta/device.csv": b'"property","value"\n"version","1.1.16"\n',
        "meta/time.csv": b'"event","experiment time","system time"\n"START",0.0E0,1.7E9\n',
        "Raw Data.csv": as_text(header, rows, *style),
    }


def _sensor(t, accel_g, *style):
    rows = [
        [str(1_700_000_000 * 10**9 + round(time * 1e9)), *map(repr, (time, z, y, x))]
        for time, x, y, z in np.vstack([t, accel_g * G]).T.tolist()
    ]
    return as_text(["time", "seconds_elapsed", "z", "y", "x"], rows, *style)


def gravity_in(signal):
    """What a phone would take for gravity: the direction of the last half second or so."""
    size = max(round(0.5 / np.median(np.diff(signal[0]))), 1)
    means = np.array([np.convolve(axis, np.ones(size), "same") for axis in signal[1:]])
    return means / np.linalg.norm(means, axis=0)


def sensor_logger(signal, *style, platform):
    """Gravity's rows do not line up with the accelerometer's."""
    t, sign = signal[0], -1 if platform == "ios" else 1
    gravity_t = np.linspace(t[0] - 0.003, t[-1] + 0.003, len(t) // 2)
    gravity = np.array([np.interp(gravity_t, t, axis) for axis in gravity_in(signal)])
    linear = signal[1:] - [np.interp(t, gravity_t, axis) for axis in gravity]
    files = {
        "Accelerometer.csv": _sensor(t, sign * linear, *style),
        "Annotation.csv": b"",
        "Gravity.csv": _sensor(gravity_t, sign * gravity, *style),
        "Gyroscope.csv": _sensor(t[:50], gravity_in(signal)[:, :50], *style),
        "Metadata.csv": f"version,device name,platform\n3,Phone,{platform}\n".encode(),
    }
    if platform == "android":
        files["TotalAcceleration.csv"] = _sensor(t, signal[1:], *style)
    return files


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def save(path, content):
    """Bytes make a file. Files by name make a zip, or a folder if `path` does not end in .zip."""
    if isinstance(content, bytes) or path.suffix == ".zip":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else zipped(content))
    else:
        for name, each in content.items():
            save(path / name, each)
    return path
