"""The report, in a real browser without a network."""

import contextlib
import io
import re
import shutil

import numpy as np
import planners
import pytest
from benchmarks import benchmark
from pictures import where
from PIL import Image
from scenes import finish

import lanewise as lw
from lanewise.rendering import colors
from lanewise.scenarios.mapped import MapScenario

pytestmark = pytest.mark.slow

HOSTILE = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>"
SCENARIO = '"><b>onramp</b>'


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    behaviors = {"<script>": "gap-merge", HOSTILE: "constant", "faulty": planners.Faulty("raises")}
    return folder, *benchmark(
        {"merging": "merging", SCENARIO: "onramp"}, behaviors, folder, episodes=20
    )


@pytest.fixture
def page(results):
    with opened(results[0]) as page:
        yield page


@contextlib.contextmanager
def opened(folder):
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page, requests, errors = browser.new_context(offline=True).new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(address := (folder / "report.html").as_uri())
        page.wait_for_selector("#stage canvas")
        yield page
        assert page.evaluate("window.ran") is None
        browser.close()
    assert (requests, errors) == ([address], [])


def test_the_leaderboard_shows_the_summary_and_names_as_text(page, results):
    page.click("#tabs button:text-is('merging')")
    rows = page.locator(".ranking:visible tr.leaderboard-row")
    assert rows.first.locator("bdi").inner_text() == "<script>"
    expected = {row["behavior"]: row for row in results[2]["results"][:3]}
    for row in rows.all():
        result = expected.pop(row.locator("bdi").inner_text())
        shown = re.findall(r"[\d.]+", row.locator(".main").inner_text())
        wanted = result["success_rate"], *result["intervals"]["success_rate"]
        assert [float(each) / 100 for each in shown] == pytest.approx(wanted, abs=6e-4)
    assert not expected
    assert page.locator("#tabs button").last.inner_text() == SCENARIO
    assert "=no way" in page.locator(".ranking:visible .errors").inner_text()
    rows.first.locator("[data-reveal]").click()
    assert (
        page.locator(".revealed:visible code").inner_text() == results[2]["results"][0]["command"]
    )


def test_a_replay_can_be_scrubbed_beside_another_planner(page):
    page.click("#tabs button:text-is('merging')")
    page.locator(".ranking:visible tr.leaderboard-row", has_text="onerror").locator(
        "[data-watch]"
    ).click()
    page.wait_for_selector("#stage[aria-busy=false] .side:first-child:has-text('onerror')")
    seed = int(page.locator("#cases button[aria-pressed=true] small").inner_text().split()[1])
    assert page.locator("#stage h3 bdi").all_inner_texts() == [HOSTILE, "<script>"]
    assert "at fault" in page.locator("#stage h3").first.inner_text()

    scenario = lw.make_scenario("merging")
    end = finish(scenario, lw.load_behavior("constant"), seed).time
    pictures = []
    for time in (0.0, round(end - 0.2, 1)):
        page.locator("#time").fill(f"{time:g}")
        pictures.append(page.locator("#stage canvas").first.screenshot())
        for name, readout in zip(
            ("constant", "gap-merge"), page.locator(".position").all(), strict=True
        ):
            world = scenario.world(seed)
            world.set_behavior(0, lw.load_behavior(name))
            if time:
                world.step(time)
            shown = [float(each) for each in re.findall(r"-?[\d.]+", readout.inner_text())]
            assert shown == pytest.approx(world.state(0)[1:3], abs=0.06)
    assert pictures[0] != pictures[1]

    page.locator("#time").fill("0")
    page.click("#play")
    page.wait_for_selector("#stage .ending:visible")


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_replay_shows_signs_and_each_lights_colour_at_its_time(tmp_path):
    scenario = MapScenario(
        map="intersection",
        ego={"lane": "south/in", "s": 105, "speed": 0},
        vehicles=1,
        time_limit=3,
        stop_lines=[
            {"lane": "south/in", "s": 119, "kind": "light", "light": "a"},
            {"lane": "south/out", "s": 15, "kind": "stop"},
        ],
        lights=[{"id": "a", "cycle": [("red", 1), ("green", 1), ("yellow", 9)]}],
    )
    benchmark({"lit": scenario}, {"constant": "constant"}, tmp_path, episodes=1)
    with opened(tmp_path) as page:
        page.wait_for_selector("#stage[aria-busy=false]")
        for time, name in (("0.5", "red"), ("1.5", "green"), ("2.5", "yellow")):
            page.locator("#time").fill(time)
            shot = Image.open(io.BytesIO(page.locator("#stage canvas").screenshot()))
            picture = np.array(shot.convert("RGB"))
            shown = [key for key, each in colors.LIGHTS.items() if len(where(picture, each)) > 50]
            assert shown == [name]
            assert len(where(picture, colors.SIGN_RED)) > 100
