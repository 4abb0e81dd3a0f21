"""Tables as spreadsheets save them."""

import datetime
import zipfile

import drawing
import openpyxl
import pytest
from program import run


@pytest.fixture
def folder(tmp_path):
    drawing.write_svs(tmp_path / "a.svs", drawing.discs(120, 120))
    return tmp_path


def test_cells_are_taken_as_they_are_shown_but_numbers_keep_their_digits(folder, discs_yaml):
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet("Slides")
    book.active = sheet
    sheet.append(["Our study, 2024"])
    sheet.append([])
    sheet.append(["Path", "id", "mpp", "patient", "seen", "alive", "note"])
    sheet.append(["a.svs", 7, 0.4987, 1234, datetime.date(2021, 3, 4), True, 'Müller, "left"\nlobe'])
    sheet.append(["a.svs", "008", None, None, datetime.datetime(1999, 12, 31, 23, 30), False, 0.1 + 0.2])
    sheet.merge_cells("D4:D5")
    for cell, shown_as in {"B4": "000", "C4": "0.0", "D4": '"P-"00-000', "E4": "dd/mm/yy"}.items():
        sheet[cell].number_format = shown_as
    book.save(folder / "m.xlsx")
    rows = run(discs_yaml, folder / "m.xlsx", folder / "out").rows
    assert [[row[key] for key in ("id", "mpp", "patient", "seen", "alive", "note")] for row in rows] == [
        ["007", "0.4987", "P-01-234", "2021-03-04", "TRUE", 'Müller, "left"\nlobe'],
        ["008", "0.5", "P-01-234", "1999-12-31 23:30:00", "FALSE", "0.3"],
    ]


def test_what_cannot_be_read_is_refused_with_the_cause(folder, discs_yaml):
    def refusal():
        return run(discs_yaml, folder / "m.xlsx", folder / "out", expect=2).log

    book = openpyxl.Workbook()
    book.active.append(["path", "id"])
    book.active.append(["a.svs", '="s"&1'])
    book.save(folder / "m.xlsx")
    assert "the formula in B2 has no stored result" in refusal()
    with zipfile.ZipFile(folder / "m.xlsx") as whole:
        parts = {name: whole.read(name) for name in whole.namelist()}
    with zipfile.ZipFile(folder / "m.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
        for name, content in parts.items():
            bomb.writestr(name, content + b" " * (130 << 20) * name.endswith("sheet1.xml"))
    assert "unpacks to more than" in refusal()
    (folder / "m.xlsx").write_bytes((folder / "m.xlsx").read_bytes()[:900])
    assert "cut short" in refusal()


@pytest.mark.parametrize("encoding", ["cp1252", "cp1250", "mac-roman"])
def test_a_code_page_is_not_guessed(encoding, folder, discs_yaml):
    (folder / "m.csv").write_text("path,id,patient\na.svs,a,Smith\na.svs,b,Müller\n", encoding)
    log = run(discs_yaml, folder / "m.csv", folder / "out", expect=2).log
    assert "m.csv:3" in log and "CSV UTF-8" in log and "workbook" in log
