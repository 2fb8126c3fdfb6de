import pytest

from pibayes.base.errors import PibayesError
from pibayes.service.config.secrets import read_password
from pibayes.service.mqtt_client import make_client
from pibayes.watch.config import load_watch_config


@pytest.fixture
def load(tmp_path):
    def load(lines):
        (tmp_path / "c.toml").write_text(f"[mqtt]\n{lines}", encoding="utf-8")
        return load_watch_config(tmp_path / "c.toml").mqtt

    return load


@pytest.mark.parametrize("host", ["192.0.2.1", "broker.example", "127.0.0.1.example", "fd00::1"])
def test_a_password_leaves_this_machine_in_clear_only_by_consent(load, host):
    lines = f'host = "{host}"\nusername = "u"\n'
    with pytest.raises(PibayesError, match=r"c\.toml.*unencrypted.*tls = true"):
        load(lines)
    assert load(lines + "tls = true").port == 8883
    assert load(lines + 'ca_file = "ca.crt"').tls
    assert not load(lines + "allow_clear_password = true").tls


@pytest.mark.parametrize("host", ["127.0.0.1", "LocalHost", "::1"])
def test_this_machine_needs_no_tls(load, host):
    assert load(f'host = "{host}"\nusername = "u"').port == 1883


@pytest.mark.parametrize(
    ("lines", "cure"),
    [
        ('password = "hunter2"', "password_file"),
        ('username = "u"\npassword_file = "hunter2"', "cannot be read"),
        ('username = "u"', "mqtt-password"),
        ('password_file = "p"', "username"),
        ('tls = false\nca_file = "c"', "Remove one"),
        ('ca_file = "c.toml"', "PEM"),
        ('ca_file = "absent"', "cannot be read"),
        ("tls = 1", "true"),
    ],
)
def test_mistakes_name_a_cure_and_no_secret(load, lines, cure):
    with pytest.raises(PibayesError, match=cure) as caught:
        make_client(load(lines), "id")
    assert "hunter2" not in str(caught.value)


def test_a_credential_saved_by_notepad(tmp_path, monkeypatch):
    (tmp_path / "mqtt-password").write_bytes("\ufeff密 码\r\n\r\n".encode())
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert read_password(None) == "密 码"


@pytest.mark.parametrize(
    "content", [b"", b"hunter2\nmore", b"hunter2\xff", b"hunter2" * 10**4], ids=len
)
def test_a_bad_password_file_is_not_quoted(tmp_path, content):
    (tmp_path / "p").write_bytes(content)
    with pytest.raises(PibayesError) as caught:
        read_password(tmp_path / "p")
    assert "hunter2" not in str(caught.value)
