"""Simulated lift ledgers."""

import random
from datetime import datetime, timedelta

import xlsxwriter


def history(count, long_share, seed=1):
    """Finished faults. `long_share(place, hour)` is the chance that one lasts over 8 hours."""
    chance, now, rows = random.Random(seed), datetime(2024, 1, 1), []
    for place in range(count):
        now += timedelta(minutes=chance.randint(30, 1500))
        is_long = chance.random() < long_share(place, now.hour)
        end = now + timedelta(hours=chance.randint(9, 60) if is_long else chance.randint(1, 7))
        symptom = chance.choice(["door", "button", "noise"])
        rows.append([f"L{chance.randint(1, 12)}", str(now), symptom, str(end)])
    return rows


def save(path, rows, header="unit,reported,symptom,restored"):
    path.write_text("\n".join([header, *map(",".join, rows)]) + "\n", encoding="utf-8")
    return path


def write_lines(folder, content):
    """Lines of CSV, or such lines by sheet."""
    if isinstance(content, list):
        (path := folder / "log.csv").write_text("\n".join(content), encoding="utf-8")
        return path
    with xlsxwriter.Workbook(path := folder / "log.xlsx") as book:
        for name, lines in content.items():
            sheet = book.add_worksheet(name)
            for row, line in enumerate(lines):
                sheet.write_row(row, 0, line.split(","))
    return path
