"""The page of a competition whose every name is hostile, with one run and with 500."""

import json
import re

import pytest

from kagglebot.report import sources
from tests import samples, stand_in
from tests.report.browser import CHROMIUM, chromium
from tests.report.histories import Page, climb, give_curves, repeat
from tests.table_samples import classes, files, rows

SCRIPT = "</td></title><script>top.ran=1</script>"
IMAGE = "\"'><img/src=x/onerror=top.ran=1>"
MATH = r"$\frac{$[/bold]{{7*7}}"
LONG = "W" * 150
RECIPE = "".join(
    f'[[members]]\nname = {json.dumps(name)}\nmodel = "linear"\nparams = {{ steps = 20, penalty = {penalty} }}\n'
    for name, penalty in ((SCRIPT, 1), (MATH + LONG, 30))
)
# Chromium's window cannot be as narrow as a phone, and a frame can.
FRAMES = """<body><script>
const found = [];
function measure(frame) {
  const page = frame.contentDocument, shown = [...page.images];
  found.push({
    width: frame.width, overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth, ran: !!top.ran,
    requests: page.querySelectorAll("[src]:not([src^='data:']), [href]:not([href^='data:'])").length
      + frame.contentWindow.performance.getEntriesByType("resource").length,
    drawn: shown.length > 1 && shown.every(one => one.naturalWidth > 0),
    legible: [...page.querySelectorAll(".chart")].every(one => one.width >= 320),
  });
  document.title = JSON.stringify(found);
}
</script>"""


@pytest.fixture
def hostile(toy, cli, workspace, tmp_path, server, monkeypatch):
    table, signal = rows()
    table = table.assign(size=table["size"] + 2 * (table["id"] >= 300), id=IMAGE + table["id"].astype(str))
    table = table.rename(columns={"size": IMAGE + LONG, "colour": MATH})
    given = samples.write(tmp_path / "hostile", files(table, classes(signal + table["noise"], [SCRIPT, MATH, LONG])))
    served = server.competitions["toy"] = stand_in.Competition.from_folder(given, given / "solution.csv")
    served.accept(1, (given / "sample_submission.csv").read_bytes(), SCRIPT + "by hand", IMAGE + ".csv")
    (workspace / "two.toml").write_text(RECIPE)
    ran = cli("run", "toy", "--recipe", "two.toml")
    assert (ran.status, MATH in ran.out) == (0, True), ran.err
    give_curves(workspace / "runs" / "toy", measure=IMAGE)
    monkeypatch.setattr(sources, "PATIENCE", 60)


def test_names_stay_text(hostile, cli, workspace):
    ran = cli("report", "toy", "-o", "page.html")
    assert MATH in ran.out
    page = Page(workspace / "page.html")
    for name in (SCRIPT, MATH + LONG, IMAGE + LONG, SCRIPT + "by hand", f"{IMAGE}, 2 → 0.25 8 epochs"):
        assert name in page.text
    assert page.all("script") == []
    assert all(one["src"].startswith("data:image/") for one in page.all("img"))
    assert {name for _, attributes in page.elements for name in attributes if name.startswith("on")} == set()
    assert len(page.all("polyline")) == 2
    assert "default-src 'none'" in (workspace / "page.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_in_a_browser_it_fits_asks_for_nothing_and_runs_nothing(hostile, cli, workspace):
    cli("report", "toy", "-o", "1.html")
    repeat(workspace, 1, climb(499, 0.5, 0.6, 0.01))
    cli("report", "toy", "-o", "500.html")
    assert "Runs 500" in Page(workspace / "500.html").text
    frames = FRAMES
    for page in (workspace / "1.html", workspace / "500.html"):
        assert page.stat().st_size < 500_000
        # Without its policy, which would hide a fault in the escaping.
        page.write_bytes(re.sub(rb"<meta http-equiv.*", b"", page.read_bytes()))
        frames += "".join(
            f'<iframe src={page.name} width={one} onload="measure(this)"></iframe>' for one in (390, 1280)
        )
    (workspace / "frames.html").write_text(frames)
    shown = chromium((workspace / "frames.html").as_uri(), "--allow-file-access-from-files", "--dump-dom")
    sound = {"overflow": 0, "ran": False, "requests": 0, "drawn": True, "legible": True}
    found = sorted(json.loads(re.search("<title>(.*)</title>", shown)[1]), key=lambda one: one["width"])
    assert found == [{"width": width, **sound} for width in ("1280", "1280", "390", "390")]
