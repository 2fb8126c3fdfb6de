"""The pages' languages, in Chromium."""

import shutil
from pathlib import Path

import catalogues
import polib
from playwright.sync_api import expect

import pibayes
from pibayes.commands.demo.signal import simulate_fall, to_csv
from support.browser import press, sees, sign_in
from support.kiosk import running_kiosk


def test_a_switch_keeps_every_element_and_what_was_typed(kiosk, page):
    page.goto(f"{kiosk.url}/staff")
    sign_in(page)
    press(page, "Stopwatch")
    page.fill("#times-code", "<b>{low}")
    page.fill("#times-age", "7")
    press(page, "Save and score")
    sees(page, "Age must be a number from 18 to 120.")
    page.evaluate("window.before = [...document.querySelectorAll('#notices *, #stopwatch *')]")
    press(page, "中文")
    sees(page, "年龄应为 18 到 120 之间的数字。")
    assert page.title() == "工作人员"
    assert page.evaluate("before.every((node) => node.isConnected)")
    expect(page.locator("#times-code")).to_have_value("<b>{low}")
    press(page, "English")
    sees(page, "Age must be a number from 18 to 120.")


def test_a_value_in_a_message_stays_text(kiosk, page):
    page.goto(kiosk.url)
    press(page, "中文")
    typed = "<b>{unit}$&</b>"
    said = page.evaluate(
        """async (unit) => {
            const { say } = await import("/static/language.js");
            const node = say("Is lift {unit} back in service?", { unit });
            return [node.textContent, node.children.length];
        }""",
        typed,
    )
    assert said == [f"电梯 {typed} 已恢复运行了吗？", 0]


def test_one_catalogue_adds_a_language(tmp_path, monkeypatch, page):
    package = shutil.copytree(Path(pibayes.__file__).parent, tmp_path / "copy/pibayes")
    path = package / "base/locale/pt_BR.po"
    polib.POFile().save(str(path))
    made_up = catalogues.in_step(path)
    for entry in made_up:
        entry.msgstr = "Português" if entry.msgid == "English" else f"¡{entry.msgid}"
    made_up.save_as_mofile(str(path.with_suffix(".mo")))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    with running_kiosk(tmp_path) as kiosk:
        page.goto(f"{kiosk.url}/staff")
        sign_in(page)
        press(page, "Stopwatch", "Português")
        page.fill("#walk-s", "30")
        press(page, "¡Save and score")
        expect(page.locator("#entered > * > strong")).to_contain_text("¡")  # The service's advice.
        press(page, "中文", "English")
        sees(page, "Enter stopwatch times")
        kiosk.send(to_csv(simulate_fall().readings, header=False))
        for words in ("¡Someone may have fallen", "可能有人跌倒了"):
            sees(page, words)
        expect(page.locator("#emergency button").first).to_be_in_viewport(ratio=1)
