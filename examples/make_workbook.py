"""Writes meuse_lab.xlsx: the metals of meuse.csv, laid out as a laboratory sends them.

    python examples/make_workbook.py

Needs openpyxl. examples/README.md says what differs from the survey.
"""

import csv
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font

HERE = Path(__file__).resolve().parent
METALS = ["cadmium", "copper", "lead", "zinc"]
TOO_LOW = "0.2"  # the survey's stand-in for cadmium: half its lowest measured value
LOST = "27"  # the sample whose results give way to a code for no value


def result(sample: dict[str, str], metal: str) -> float | str:
    if sample["id"] == LOST:
        return -999
    return "<0.4" if sample[metal] == TOO_LOW else float(sample[metal])


def main() -> None:
    book = Workbook()
    sheet = book.active
    sheet.title = "Results"
    sheet.append(["Metals in topsoil, Meuse flood plain near Stein"])
    sheet.append(["Coordinates: Dutch national grid (EPSG:28992)"])
    sheet.append([])
    sheet.append(["Sample", "Easting", "Northing", *map(str.capitalize, METALS)])
    sheet.append([None, "m", "m", *["mg/kg"] * len(METALS)])
    with (HERE / "meuse.csv").open() as file:
        for sample in csv.DictReader(file):
            place = [f"S{sample['id']:0>3}", int(sample["x"]), int(sample["y"])]
            sheet.append(place + [result(sample, metal) for metal in METALS])

    for cell in sheet["A1"], *sheet[4]:
        cell.font = Font(bold=True)
    for row in sheet.iter_rows(min_row=4, min_col=2):
        for cell in row:
            cell.alignment = Alignment(horizontal="right")
    book.save(HERE / "meuse_lab.xlsx")


if __name__ == "__main__":
    main()
