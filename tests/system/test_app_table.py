"""A table in the app, in Chromium: from the dropped file to saved predictions."""

import csv
import json
import random
import re

import pytest
import xlsxwriter
from playwright.sync_api import expect

from support.app import app_page, check_screen, started_app
from support.browser import press, sees

MARKUP = "<img src=x onerror=alert(1)>"
LEARN = "Learn from this table"


@pytest.fixture
def page(browser, app):
    with app_page(browser, app, "table") as page:
        yield page


def residents(count=200):
    """Simulated: the slow fall."""
    chance = random.Random(1)
    rows = ["resident id,age,walk_s,uses a stick,fell"]
    for number in range(count):
        fell = chance.random() < 0.3
        walk_s = round(chance.gauss(17 if fell else 10, 2.5), 1)
        stick = chance.choice(["yes", "no"])
        rows.append(
            f"R{number},{chance.randint(65, 95)},{walk_s},{stick},{'yes' if fell else 'no'}"
        )
    return "\n".join(rows)


def choose(page, zone, name, content):
    content = content.encode() if isinstance(content, str) else content
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("#job-table .drop", has_text=zone).locator("input").set_input_files(file)


def save(page, link):
    with page.expect_download() as saving:
        page.get_by_role("link", name=link).click()
    return saving.value


def learn(page, label):
    page.get_by_label("Column to predict").select_option(label)
    press(page, LEARN)


def test_a_table_gives_a_model_that_scores_new_rows_today_and_another_day(page, browser, app):
    sees(page, "Drop your table here")
    check_screen(page, "table-empty")
    choose(page, "your table", "residents.csv", residents())
    sees(page, "residents.csv: 200 rows, 5 columns")
    press(page, LEARN)
    sees(page, "Choose the column to predict.")
    learn(page, "fell")
    sees(page, "Does it work?")
    page.reload()
    expect(page.locator(".verdict")).to_have_class("verdict ")
    expect(page.get_by_label("Column to predict")).to_have_value("fell")
    with page.expect_popup() as opening:
        page.get_by_role("link", name="Read the report").click()
    sees(opening.value, "Model report")
    opening.value.close()
    model = save(page, "Save the model")
    assert model.suggested_filename == "residents-model.json"
    saved = model.path().read_bytes()
    assert json.loads(saved)["classes"] and b"work-" not in saved

    new_rows = f"resident id,age,walk_s,uses a stick\n{MARKUP},80,22,no\nR901,80,7,no\n"
    choose(page, "new rows", "new.csv", new_rows)
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    check_screen(page, "table-done")
    assert "--" not in page.locator("#job-table").text_content()
    scored = save(page, "Save all the predictions").path().read_text("utf-8-sig")
    assert [row["prediction"] for row in csv.DictReader(scored.splitlines())] == ["yes", "no"]

    page.get_by_label("Column to predict").select_option("uses a stick")
    expect(page.get_by_role("link", name="Save")).to_have_count(0)

    with app_page(browser, app, "table") as later:
        choose(later, "another day", "notes.json", "[1, 2")
        expect(later.get_by_role("alert")).to_contain_text("notes.json")
        choose(later, "another day", "kept.json", saved)
        sees(later, "Using the model kept.json")
        choose(later, "new rows", "new.csv", new_rows)
        assert save(later, "Save all the predictions").path().read_text("utf-8-sig") == scored


def test_a_problem_stands_beside_its_field_and_keeps_the_choices(page):
    days = [f"0{1 + n % 9}/0{1 + n % 7}/2025,{n % 5},{n},{'ab'[n % 2]}" for n in range(60)]
    choose(page, "your table", "days.csv", "\n".join(["date,level,ticket,kind", *days]))
    learn(page, "ticket")
    problem = page.get_by_role("alert")
    expect(problem).to_have_text(
        "days.csv: the column 'ticket' has 60 different answers in 60 rows."
    )
    expect(page.get_by_label("Column to predict")).to_have_attribute("aria-invalid", "true")
    learn(page, "kind")
    expect(problem).to_contain_text("more than one date")
    assert "--" not in problem.inner_text() and "work-" not in problem.inner_text()
    order = page.get_by_label("The order in a date")
    expect(order).to_have_attribute("aria-invalid", "true")
    expect(page.locator("td.bad")).to_have_text("08/01/2025")
    check_screen(page, "table-problem")
    order.select_option("dmy")
    expect(problem).to_have_count(0)
    press(page, LEARN)
    expect(page.locator(".verdict")).to_be_visible()


def test_a_dropped_file_that_is_no_table_is_named_with_its_cause(page):
    drop = """(zone, text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "scan.csv"));
        zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    for text, cause in [("", "there are no rows"), ("%PDF-1.7", "this is a PDF")]:
        page.locator("#job-table .drop").first.evaluate(drop, text)
        expect(page.get_by_role("alert")).to_have_text(re.compile(rf"^scan\.csv: {cause}"))


def test_a_sheet_is_chosen_and_a_give_away_is_left_out(page, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("Staff").write_column(0, 0, ["nurse", "Wu", "Li"])
        sheet = book.add_worksheet("Residents")
        for number, line in enumerate(residents().splitlines()):
            after = {"fell": "x-ray", "yes": "taken", "no": "not taken"}[line.split(",")[-1]]
            sheet.write_row(number, 0, [*line.split(","), after])
    choose(page, "your table", path.name, path.read_bytes())
    sees(page, "have different columns")
    page.get_by_role("combobox", name="Sheet").select_option("Residents")
    learn(page, "fell")
    caution = page.locator(".lines.warning", has_text="“x-ray” nearly gives the answer away")
    expect(caution).to_be_visible()
    page.get_by_text("Leave out some columns").click()
    page.get_by_role("checkbox", name="x-ray").check()
    press(page, LEARN)
    assert (
        b'"x-ray"'
        not in json.dumps(
            json.loads(save(page, "Save the model").path().read_bytes()) | {"origin": None}
        ).encode()
    )
    expect(caution).to_have_count(0)


def test_the_language_is_the_systems_then_the_chosen_one_and_quitting_clears_up(browser, tmp_path):
    with started_app(tmp_path, LANGUAGE="zh_CN") as app, app_page(browser, app) as page:
        sees(page, "您想做什么？")
        check_screen(page, "home")
        with page.expect_response("**/language"):
            press(page, "English")
        press(page, "Quit")
        check_screen(page, "quit")
        press(page, "Yes, quit")
        sees(page, "pibayes has stopped")
        assert app.wait(30) == 0
    assert not list(tmp_path.glob("*/work-*"))
    with started_app(tmp_path, LANGUAGE="zh_CN") as app, app_page(browser, app) as page:
        sees(page, "What would you like to do?")
