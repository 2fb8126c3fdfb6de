"""The app's lifts, in Chromium. All ledgers here are simulated."""

import re

from playwright.sync_api import expect
from xlsxwriter import Workbook

from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.reading import read_table
from support.app import app_page, check_screen, started_app
from support.browser import press, sees
from support.ledgers import history, save

OWN_HEADINGS = "Thing,Rang,Told,Back,Technician"
OWN_ROWS = [
    ["Lift 1", "2025-03-01 08:00", "door", "2025-03-01 10:00", "A"],
    ["Lift 01", "2025-03-04 08:00", "noise", "", "A"],
    ["Lift 2", "2025-03-05 09:00", "<b>button</b>", "", "B"],
    ["Lift 3", "2025-03-05 10:00", "E51", "", "B"],
    ["Lift 4", "2025-03-05 11:00", "door", "ask Monday", "B"],
]


def drop(page, path):
    page.locator("#job-lifts input[type=file]").set_input_files(path)
    sees(page, path.name)


def listed(page):
    return page.locator(".repairs td:nth-child(2)")


def test_corrections_are_made_once_and_outlast_a_restart(browser, tmp_path):
    ledger = save(tmp_path / "march.csv", OWN_ROWS, OWN_HEADINGS)
    with started_app(tmp_path) as app, app_page(browser, app, "lifts") as page:
        drop(page, ledger)
        sees(page, "Choose “Reported” above it")
        check_screen(page, "lifts-columns")
        roles = {"Thing": "unit", "Rang": "reported", "Told": "symptom", "Back": "restored"}
        for heading, role in roles.items():
            page.locator(f"[data-column={heading}]").select_option(role)
        sees(page, "Open faults: 4. Urgent: 0.")
        expect(page.locator("td.bad")).to_contain_text(["ask Monday"])
        expect(listed(page).filter(has_text="Lift 01")).to_have_count(1)
        check_screen(page, "lifts-questions")
        press(page, "Yes, one lift")
        sees(page, "“Lift 01” counts as “Lift 1”")
        page.get_by_text("Lifts that come first").click()
        page.get_by_label("Your own urgent words").fill("E51，E52")
        page.locator("[data-lift='Lift 2']").last.check()
        expect(listed(page)).to_have_text(["Lift 3", "Lift 2", "Lift 1", "Lift 4"])
        check_screen(page, "lifts-choices")

    tomorrow = save(tmp_path / "next.csv", OWN_ROWS[:4], OWN_HEADINGS)
    with started_app(tmp_path) as app, app_page(browser, app, "lifts") as page:
        drop(page, tomorrow)
        expect(listed(page)).to_have_text(["Lift 3", "Lift 2", "Lift 1"])
        expect(page.locator(".repairs td.urgent:nth-child(2)")).to_have_text(["Lift 3"])
        expect(page.locator(".repairs")).to_contain_text(re.compile("<b>button</b>.*only lift"))
        sees(page, "Used the shipped model")
        page.reload()
        with page.expect_download() as saved:
            page.get_by_role("link", name="Save for Excel").click()
        saved.value.save_as(tmp_path / "list.xlsx")
        table = read_table(tmp_path / "list.xlsx", Recipe())
        assert table.cells["Lift"].to_list()[:3] == ["Lift 3", "Lift 2", "Lift 1"]
        printable = page.locator("#job-lifts iframe")
        expect(printable.content_frame.locator("body")).to_contain_text("E51")
        printable.evaluate("(f) => { f.contentWindow.print = () => (window.printed = true); }")
        press(page, "Print the list")
        assert page.evaluate("window.printed")
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Open the manager's page").click()
        sees(opened.value, "Lift 1")
        check_screen(page, "lifts-morning")
        applied = page.locator(".applied")
        expect(applied).to_be_visible()
        expect(applied).to_contain_text(re.compile("Lift 01.*only lift: “Lift 2”.*“E51”, “E52”"))
        applied.get_by_role("button").last.click()
        sees(page, "Open faults: 3. Urgent: 0.")
        expect(page.get_by_label("Your own urgent words")).to_have_value("")


def test_a_sheet_is_chosen_on_the_page_for_that_file_alone(browser, app, tmp_path):
    with Workbook(tmp_path / "months.xlsx") as book:
        for name, last in (("March", "Restored"), ("April", "Repaired")):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["Lift", "Reported", "Symptom", last])
            sheet.write_row(1, 0, [f"{name} lift", "2025-03-01 08:00", "door"])
    with app_page(browser, app, "lifts") as page:
        drop(page, tmp_path / "months.xlsx")
        sees(page, "have different columns")
        check_screen(page, "lifts-sheets")
        page.locator(".reading select").first.select_option("March")
        expect(listed(page)).to_have_text(["March lift"])
        sees(page, "Only the sheet “March” was read")
        page.reload()
        expect(listed(page)).to_have_text(["March lift"])
        drop(page, tmp_path / "months.xlsx")
        expect(listed(page)).to_have_count(0)


def test_an_encoding_is_chosen_on_the_page(browser, app, tmp_path):
    text = "Lift,Reported,Symptom,Restored\n東梯,2025-03-01 08:00,異響,\n"
    (tmp_path / "old.csv").write_bytes(text.encode("big5"))
    with app_page(browser, app, "lifts") as page:
        drop(page, tmp_path / "old.csv")
        page.locator("#job-lifts details:has(.reading)").evaluate("(node) => (node.open = true)")
        page.get_by_label("Text encoding").select_option("utf-8")
        sees(page, "this is not utf-8 text")
        page.get_by_label("Text encoding").select_option("big5")
        expect(listed(page)).to_have_text(["東梯"])


def test_a_year_is_kept_for_its_own_ledger_alone(browser, app, tmp_path):
    header, rows = "电梯编号,报修时间,故障现象,恢复时间", [["1号梯", "3月5日 8:30", "困人", ""]]
    with app_page(browser, app, "lifts") as page:
        drop(page, save(tmp_path / "a.csv", rows, header))
        page.get_by_label("In which year").fill("2024")
        check_screen(page, "lifts-year")
        press(page, "Use this year")
        sees(page, "2024-03-05 08:30")
        drop(page, save(tmp_path / "b.csv", [*rows, ["2号梯", "3月6日 9:00", "异响", ""]], header))
        sees(page, "2024-03-06 09:00")
        drop(page, save(tmp_path / "c.csv", [["1号梯", "1月2日 8:30", "异响", ""]], header))
        expect(page.get_by_label("In which year")).to_have_value("")
        expect(listed(page)).to_have_count(0)


def test_own_history_then_a_wrong_file_then_the_template(browser, app, tmp_path):
    rows = history(900, lambda _, hour: 0.85 if hour in (1, 5, 12, 13, 14) else 0.05)
    with app_page(browser, app, "lifts") as page:
        sees(page, "Drop the ledger here")
        check_screen(page, "lifts-start")
        with page.expect_download() as saved:
            press(page, "No ledger yet? Save an empty one to fill in")
        saved.value.save_as(tmp_path / "empty.xlsx")
        drop(page, save(tmp_path / "long.csv", [*rows, ["L1", "2025-06-01 09:00", "door", ""]]))
        sees(page, "Used a model trained on your own history")
        (tmp_path / "photo.xlsx").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0")
        drop(page, tmp_path / "photo.xlsx")
        expect(page.locator("#job-lifts .problem:visible")).to_contain_text(["photo.xlsx"])
        expect(listed(page)).to_have_count(0)
        drop(page, tmp_path / "empty.xlsx")
        sees(page, "Open faults: 0. Urgent: 0.")
