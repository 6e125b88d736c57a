"""Figures to issue, judged by the elements of their SVG."""

import base64
import io
import itertools
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from PIL import Image

SVG = "{http://www.w3.org/2000/svg}"
XY = np.random.default_rng(2).random((40, 2)) * 1000
V = XY[:, 0] / 100
MODEL = ["--value", "v", "--kernel", "matern52(variance=50, length=2000)", "--noise-sd", 0.01]
GRID = ["--bounds", "0,0,1000,1000", "--cell", 50]


def job(**columns):
    return ["predict", write_points("obs.csv", XY, **({"v": V} | columns)), *MODEL]


class Panel:
    """The first panel of an SVG file."""

    def __init__(self, name):
        self.root = ElementTree.parse(name).getroot()
        self.group = next(g for g in self.root if g.find(f".//{SVG}image") is not None)
        self.map = max(self.all("image"), key=lambda image: float(image.get("height")))
        self.frame = numbers(self.map, "x", "y", "width", "height")
        self.texts = [text for text in self.all("text") if text.get("fill")]
        self.words = [text.text for text in self.texts]

    def all(self, tag):
        return list(self.group.iter(SVG + tag))

    def to_map(self, points):
        """From the page to the coordinates of GRID."""
        share = (np.array(points) - self.frame[:2]) / self.frame[2:]
        return 1000 * (share * [1, -1] + [0, 1])

    def colour_at(self, x, y):
        data = self.map.get("{http://www.w3.org/1999/xlink}href").split(",")[1]
        image = Image.open(io.BytesIO(base64.b64decode(data, validate=True)))
        pixel = image.getpixel((int(x / 1000 * image.width), int((1 - y / 1000) * image.height)))
        return "#" + bytes(pixel[:3]).hex()

    def scale_bar(self):
        (bar,) = (path for path in self.all("path") if path.get("stroke-width") == "0.6")
        return np.ptp(corners(bar)[:, 0])


def numbers(element, *names):
    return np.array([float(element.get(name)) for name in names])


def corners(path):
    return np.array(re.findall(r"(-?[\d.]+) (-?[\d.]+)", path.get("d")), float)


def write_overlay(name, kind, coordinates):
    Path(name).write_text(json.dumps({"type": kind, "coordinates": coordinates}))
    return name


def test_classes_contours_and_readings_agree():
    values = ["<9", ">1", *V[2:]]
    title = "Lead & <tin>\x01 in µg"
    options = ["--breaks", "6,3", "--contours", 3, "--units", "mg/kg", "--title", title]
    krigo(*job(v=values), *GRID, *options, out="map.svg")
    panel = Panel("map.svg")
    assert panel.root.find(f".//{SVG}text").text == "Lead & <tin>  in µg"
    assert {"v (mg/kg)", "6", "non-detects", "above a limit"} <= set(panel.words)
    classes = [panel.colour_at(x, 500) for x in (100, 295, 305, 595, 605, 900)]
    assert classes[::2] == classes[1::2] and len(set(classes)) == 3
    dots = [(panel.to_map(numbers(dot, "cx", "cy")), dot) for dot in panel.all("circle")[1:]]
    assert np.array([at for at, _ in dots]) == pytest.approx(XY[2:][V[2:].argsort()], abs=0.1)
    for at, dot in dots:
        assert dot.get("fill") == classes[2 * np.searchsorted([300, 600], at[0])]
    labels = [text for text in panel.texts if text.text == "3" and text.get("transform")]
    assert labels
    for label in labels:
        assert panel.to_map(numbers(label, "x", "y"))[0] == pytest.approx(300, abs=3)


def test_labels_keep_apart_and_own_up_to_those_left_out():
    krigo(*job(well=[f"{i:020}" for i in range(40)]), *GRID, "--label", "well", out="map.svg")
    panel = Panel("map.svg")
    width, boxes = 20 * 0.636 * 8, []
    for text in (text for text in panel.texts if len(text.text) == 20 and text.text.isdigit()):
        x, y = numbers(text, "x", "y")
        assert np.hypot(*(panel.to_map([x, y]) - XY[int(text.text)])) < 40
        boxes.append((x - width * {None: 0, "middle": 0.5, "end": 1}[text.get("text-anchor")], y))
    assert 20 < len(boxes) < 40
    assert f"{40 - len(boxes)} of the 40 labels found no room." in panel.words
    for a, b in itertools.combinations(boxes, 2):
        assert abs(a[0] - b[0]) > 0.85 * width or abs(a[1] - b[1]) > 8


def test_overlays_lie_in_their_places():
    road = write_overlay("main_road.geojson", "LineString", [[-200, 100], [400, 700], [900, 700]])
    well = write_overlay("well.geojson", "MultiPoint", [[250, 750], [1500, 500]])
    krigo(*job(), *GRID, "--overlay", road, "--overlay", well, out="map.svg")
    panel = Panel("map.svg")
    assert {"main road", "well"} <= set(panel.words)
    _, line = (path for path in panel.all("path") if path.get("stroke") == "#d7261e")
    wanted = np.array([[-200, 100], [400, 700], [900, 700]])
    assert panel.to_map(corners(line)) == pytest.approx(wanted, abs=0.1)
    _, square = (path for path in panel.all("path") if path.get("fill") == "#000000")
    assert panel.to_map(corners(square)[:4].mean(axis=0)) == pytest.approx([250, 750], abs=0.1)


def test_the_scale_bar_is_true_on_the_plane_and_on_the_sphere():
    obs = write_table("obs.csv", **{"x (ft)": XY[:, 0], "y (ft)": XY[:, 1]}, v=V)
    krigo("predict", obs, *MODEL, *GRID, out="plane.svg")
    panel = Panel("plane.svg")
    assert "200 ft" in panel.words
    assert panel.scale_bar() / panel.frame[2] == pytest.approx(0.2, rel=1e-3)
    obs = write_table("obs.csv", lon=[9, 15], lat=[-58, -62], v=[0, 1])
    krigo("predict", obs, *MODEL, "--bounds=10,-61,14,-59", "--grid", "4x4", out="globe.svg")
    panel = Panel("globe.svg")
    assert "50 km at 60°S" in panel.words
    for side in panel.frame[2:]:  # both are 2° of a great circle
        assert panel.scale_bar() / side == pytest.approx(50 / (6371 * np.radians(2)), rel=3e-3)


def test_a_slice_shows_only_its_own_readings():
    obs = write_points("obs.csv", XY, t=[1] * 15 + [2] * 25, v=V)
    call = ["simulate", obs, *MODEL, *GRID, "--by", "t", "--contours", 5]
    krigo(*call, out="sheet.svg")
    panel = Panel("sheet.svg")
    second = max(float(image.get("x")) for image in panel.all("image"))
    sides = [float(dot.get("cx")) >= second for dot in panel.all("circle")[1:]]
    assert sides == [False] * 15 + [True] * 25
    assert "--label has no room" in krigo(*call, "--label", "v", out="sheet.svg", code=2).message


@pytest.mark.slow
def test_a_pdf_has_fonts_one_image_a_map_and_no_date():
    krigo(*job(), "--grid", "300x300", "--title", "Heads", out="map.pdf")
    pdf = Path("map.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/ToUnicode" in pdf and b"/Title (Heads)" in pdf
    assert b"CreationDate" not in pdf and b"/Subtype /Image" in pdf and len(pdf) < 500_000
    krigo(*job(), "--grid", "300x300", "--title", "Heads", out="again.pdf")
    assert Path("again.pdf").read_bytes() == pdf


@pytest.mark.slow
def test_the_report_takes_the_options():
    def first_map(*options):
        krigo(*job(), *GRID, *options, "--report", "page.html", out="map.csv")
        return re.search('alt="Mean"[^>]*', Path("page.html").read_text())[0]

    assert first_map() != first_map("--breaks", 5, "--title", "Lead")
    assert "<h1>Lead</h1>" in Path("page.html").read_text()


@pytest.mark.parametrize(
    "options, out, words",
    [
        (["--title", "A"], "a.csv", "--title shapes a picture"),
        (["--breaks", 1], "a.tif", "--breaks shapes a picture"),
        (["--breaks", "0,5,1,5"], "a.pdf", "has 5 twice"),
        (["--breaks", ",".join(map(str, range(16)))], "a.pdf", "the limit is 15"),
        (["--units", "µg/kg"], "a.pdf", "is in mg/kg"),
        (["--label", "well"], "a.pdf", "'well'"),
        (["--title", "\udcff"], "a.pdf", "not in UTF-8"),
        (["--overlay", "far.geojson"], "a.svg", "Nothing of --overlay"),
    ],
)
def test_refusals(options, out, words):
    obs = write_points("obs.csv", XY, **{"v (mg/kg)": V})
    write_overlay("far.geojson", "Point", [1500, 500])
    assert words in krigo("predict", obs, *MODEL, *GRID, *options, out=out, code=2).message


@pytest.mark.parametrize("option", ["--breaks", "--overlay", "--contours"])
def test_a_curve_takes_nothing_that_needs_a_map(option):
    run = krigo(*job(), "--coords", "x", "--grid", 9, option, 1, out="curve.svg", code=2)
    assert run.message.startswith(option)
