"""Small workbooks in each format that the trainer reads. Rows and columns count from 0."""

import zipfile
from datetime import datetime, time
from xml.sax.saxutils import escape

import xlsxwriter
import xlwt

FORMATS = ("xlsx", "xls", "ods")
_SHOWN = {datetime: "yyyy-mm-dd hh:mm", time: "hh:mm"}


def write_workbook(path, rows, *, merged=(), hidden=(), from_1904=False):
    """Each of `merged` is (top, left, bottom, right)."""
    write = {".xlsx": _write_xlsx, ".xls": _write_xls, ".ods": _write_ods}[path.suffix]
    write(path, rows, merged, hidden, from_1904)
    return path


def _filled(rows):
    return [(r, c, v) for r, row in enumerate(rows) for c, v in enumerate(row) if v is not None]


def _write_xlsx(path, rows, merged, hidden, from_1904):
    with xlsxwriter.Workbook(path, {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet("Log")
        for corners in merged:
            sheet.merge_range(*corners, "")
        for row, column, value in _filled(rows):
            style = book.add_format({"num_format": _SHOWN.get(type(value), "General")})
            sheet.write(row, column, value, style)
        for row in hidden:
            sheet.set_row(row, options={"hidden": True})


def _write_xls(path, rows, merged, hidden, from_1904):
    book = xlwt.Workbook()
    book.dates_1904 = from_1904
    sheet = book.add_sheet("Log", cell_overwrite_ok=True)
    sheet.merged_ranges.extend((top, bottom, left, right) for top, left, bottom, right in merged)
    styles = {kind: xlwt.easyxf(num_format_str=shown) for kind, shown in _SHOWN.items()}
    for row, column, value in _filled(rows):
        sheet.write(row, column, value, styles.get(type(value), xlwt.Style.default_style))
    for row in hidden:
        sheet.row(row).hidden = True
    book.save(path)


def _write_ods(path, rows, merged, hidden, _from_1904):
    spans = {(a, b): (bottom - a + 1, right - b + 1) for a, b, bottom, right in merged}
    text = ""
    for r, row in enumerate(rows):
        cells = "".join(ods_cell(value, *spans.get((r, c), (1, 1))) for c, value in enumerate(row))
        look = "filter" if r in hidden else "visible"
        text += f'<table:table-row table:visibility="{look}">{cells or ods_cell(None)}'
        text += "</table:table-row>"
    # As LibreOffice ends a formatted sheet.
    write_ods_rows(path, text + ods_run(None, rows=1_000_000, columns=1024))


def ods_cell(value, down=1, across=1, repeats=1):
    start = f'<table:table-cell table:number-columns-repeated="{repeats}"'
    if value is None:
        return start + "/>"
    if isinstance(value, datetime):
        typed = f'"date" office:date-value="{value.isoformat()}"'
    elif isinstance(value, time):
        typed = f'"time" office:time-value="{value:PT%HH%MM%SS}"'
    else:
        typed = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    return (
        f'{start} table:number-rows-spanned="{down}" table:number-columns-spanned="{across}" '
        f"office:value-type={typed}><text:p>{escape(str(value))}</text:p></table:table-cell>"
    )


def ods_run(value, *, rows, columns):
    cells = ods_cell(value, repeats=columns)
    return f'<table:table-row table:number-rows-repeated="{rows}">{cells}</table:table-row>'


def write_ods_rows(path, rows_xml):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="Log">{rows_xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def edit_part(path, old, new, part="xl/worksheets/sheet1.xml"):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old.encode() in parts[part]
    parts[part] = parts[part].replace(old.encode(), new.encode())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
