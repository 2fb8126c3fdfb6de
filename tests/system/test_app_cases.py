"""The app's corrections, from a device's export to a model for the Pi. The falls are simulated."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pibayes.base.errors import PibayesError
from pibayes.commands.demo.signal import simulate_fall
from pibayes.kinds.load import load_model
from pibayes.pipeline import Pipeline
from pibayes_trainer.base.progress import watched_by
from pibayes_trainer.cli import main
from pibayes_trainer.retraining import trial
from pibayes_trainer.retraining.case_folder import CaseFolder
from support.app import app_page, check_screen, started_app
from support.browser import press, sees
from support.models import door_model, save
from support.review import case, write_export

FIRST_EXPORT = Path(__file__).parents[1] / "stored/format-1/export.json"
HIGH, SHUT = {"door": "open", "load": "high"}, {"door": "shut", "load": "low"}


def fall_case(seed):
    model, readings = load_model("fall"), simulate_fall(seed=seed).readings
    [row] = [each.row for each in Pipeline(model).feed(readings) if each.raises_alert]
    signal = {name: readings[name].tolist() for name in ("ax", "ay", "az")}
    signal["t"] = (readings["t"] - row.t).tolist()
    more = {"label": "fall", "model_version": model.version, "by": "Li", "note": "<b>hall</b>"}
    return case(f"f{seed}", row.features, "right", "fall", sensor="waist", signal=signal, **more)


def drop(within, *paths):
    within.locator("input[type=file]").first.set_input_files(paths)


def test_from_exports_to_a_model_across_a_restart(browser, tmp_path):
    export = write_export(tmp_path / "kiosk.json", [fall_case(seed) for seed in range(3)])
    (junk := tmp_path / "junk.json").write_text("[1]")
    with started_app(tmp_path) as app, app_page(browser, app, "cases") as page:
        job = page.locator("#job-cases")
        drop(job, export, junk)
        sees(page, "junk.json: is not an export")
        check_screen(page, "cases-empty")
        drop(job, export, FIRST_EXPORT)
        sees(page, "New cases: 4.")
        sees(page, "<b>hall</b>")
        expect(job.locator(".signal")).to_have_count(4)
        cases = job.locator(".case")
        cases.nth(1).get_by_label("Wearer").fill("王奶奶")
        for number in range(4):
            cases.nth(number).get_by_role("button", name="fall", exact=False).first.click()
        cases.nth(3).get_by_role("button").nth(1).click()
        press(cases.nth(0), "bad data")
        sees(page, "Answered: 4 of 4.")
        press(cases.nth(0), "Undo")
        sees(page, "Answered: 3 of 4.")
    with started_app(tmp_path) as app, app_page(browser, app, "cases") as page:
        job = page.locator("#job-cases")
        expect(job.get_by_label("Wearer").nth(1)).to_have_value("王奶奶")
        drop(job, export)
        sees(page, "New cases: 0.")
        press(job, "Retrain")
        sees(page, "as well as the old")
        page.reload()
        link = job.get_by_role("link", name="Save the model for the Pi")
        with page.expect_download() as saved:
            link.click()
        sees(page, f"sudo pibayes install-model {saved.value.suggested_filename}")
        check_screen(page, "cases-good")
        new = load_model(saved.value.path())
        learnt = {"kiosk-1/f0": "fall", "kiosk-1/f1": "fall", "kiosk-1/f2": "normal"}
        assert new.origin["retraining"]["cases"] == learnt
        [sheet] = tmp_path.rglob("cases.xlsx")
        assert main(["retrain", "fall", str(sheet), "--out", str(tmp_path / "new.json")]) == 0
        assert (tmp_path / "new.json").read_bytes() == saved.value.path().read_bytes()

        press(job.locator(".case").nth(2), "Undo")
        expect(link).to_have_count(0)
        sees(page, str(sheet.parent))
        press(job, "Remove all cases", "Yes, remove them")
        expect(job.locator(".case")).to_have_count(0)
        assert not sheet.parent.exists()
        assert not list((tmp_path / "pibayes-trainer").rglob("kiosk.json"))


def test_cases_of_several_models_and_pages(browser, tmp_path):
    cases = [*(case(f"d{n:02}", HIGH) for n in range(10)), fall_case(0)]
    with started_app(tmp_path) as app, app_page(browser, app, "cases") as page:
        job = page.locator("#job-cases")
        drop(job, write_export(tmp_path / "kiosk.json", cases))
        sees(page, "a model of your own")
        for number in range(8):
            press(job.locator(".case").nth(number), "should not alert")
        press(job, "More cases")
        sees(page, "Page 2 of 2")
        door = job.locator(".retraining").first
        drop(door, FIRST_EXPORT.with_name("fall.json"))
        sees(page, "but these cases came from “door”")
        check_screen(page, "cases-own")
        drop(door, save(door_model(), tmp_path / "door.json"))
        press(door, "Retrain")
        sees(page, "No real event was tested")
        expect(job.get_by_role("link")).to_have_count(0)
        check_screen(page, "cases-doubtful")


def answered_folder(tmp_path, rows_and_answers):
    folder = CaseFolder(tmp_path / "kept")
    cases = [case(f"{n:02}", row) for n, (row, _) in enumerate(rows_and_answers)]
    folder.add_exports([write_export(tmp_path / "export.json", cases)], "zh")
    folder.give_model("door", save(door_model(), tmp_path / "door.json"))
    keys = [(f"kiosk-1/{n:02}", words) for n, (_, words) in enumerate(rows_and_answers)]
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda each: CaseFolder(folder.path).answer(each[0], answer=each[1]), keys))
    return folder


def test_answers_given_at_once_are_all_kept_in_the_sheets_language(tmp_path):
    folder = answered_folder(tmp_path, [(HIGH, "bad data")] * 8)
    assert [entry.answer for entry in folder.entries()] == ["数据有误"] * 8


@pytest.mark.parametrize(
    ("rows_and_answers", "cause"),
    [
        ([(HIGH, "bad data")], "anything new"),
        ([(HIGH, "ok")], "too few"),
        ([(HIGH, "ok")] * 8 + [(HIGH, "fault")] * 3, "did worse"),
    ],
)
def test_a_model_not_shown_to_be_as_good_cannot_be_had(tmp_path, rows_and_answers, cause):
    folder = answered_folder(tmp_path, rows_and_answers)
    trial.run_trial(folder, "door")
    outcome = trial.current_trial(folder, folder.model("door"), folder.entries())
    assert cause in outcome["verdict"]["en"]
    with pytest.raises(PibayesError):
        trial.new_model_file(folder, "door")


def test_a_model_tested_on_real_events_alone_is_doubtful(tmp_path):
    folder = answered_folder(tmp_path, [(HIGH, "fault")] * 2)
    trial.run_trial(folder, "door")
    outcome = trial.current_trial(folder, folder.model("door"), folder.entries())
    assert outcome["standing"] == "doubtful"


def test_cancelled_retraining_leaves_no_model(tmp_path):
    def cancel(*_):
        raise KeyboardInterrupt

    folder = answered_folder(tmp_path, [(HIGH, "fault"), (HIGH, "fault"), (SHUT, "ok")])
    watching = watched_by(lambda items, name, _: cancel() if name == "door" else items)
    with watching, pytest.raises(KeyboardInterrupt):
        trial.run_trial(folder, "door")
    assert trial.current_trial(folder, folder.model("door"), folder.entries()) is None


def test_an_older_export_does_not_bring_back_a_withdrawn_case(tmp_path):
    folder = answered_folder(tmp_path, [(HIGH, "ok"), (HIGH, "fault")])
    later = write_export(tmp_path / "later.json", [], withdrawn={"00": "2027-01-03T00:00:00Z"})
    for export in (later, tmp_path / "export.json"):
        folder.add_exports([export], "en")
        assert [(entry.case.id, entry.answer) for entry in folder.entries()] == [("01", "fault")]


def test_cases_can_be_added_after_the_last_was_withdrawn(tmp_path):
    folder = answered_folder(tmp_path, [(HIGH, "ok")])
    later = write_export(tmp_path / "later.json", [], withdrawn={"00": "2027-01-03T00:00:00Z"})
    folder.add_exports([later], "en")
    assert folder.entries() == []
    folder.add_exports([write_export(later, [case("01", HIGH)])], "en")
    assert [entry.case.id for entry in folder.entries()] == ["01"]


def test_a_device_that_ran_another_version_is_named_until_that_is_given(tmp_path):
    folder = CaseFolder(tmp_path / "kept")
    folder.add_exports([FIRST_EXPORT], "en")
    assert trial.other_versions(folder, folder.model("fall"), folder.entries()) == ["kiosk-1"]
    folder.give_model("fall", FIRST_EXPORT.with_name("fall.json"))
    assert trial.other_versions(folder, folder.model("fall"), folder.entries()) == []


def test_a_name_outlasts_a_reload_before_it_was_saved(browser, tmp_path):
    with started_app(tmp_path) as app, app_page(browser, app, "cases") as page:
        page.locator("#job-cases input[type=file]").first.set_input_files(FIRST_EXPORT)
        page.route("**/cases/answer", lambda route: route.abort())
        page.get_by_label("Wearer (optional)").fill("王奶奶")
        sees(page, "pibayes has stopped")
        page.unroute("**/cases/answer")
        with page.expect_response("**/cases/answer"):
            page.reload()
        expect(page.get_by_label("Wearer (optional)")).to_have_value("王奶奶")
        assert CaseFolder(tmp_path / "pibayes-trainer/corrections").entries()[0].person == "王奶奶"
