"""The report, in a real browser without a network."""

import io
import re
import shlex
import shutil

import numpy as np
import planners
import pytest
from benchmarks import benchmark
from pictures import where
from PIL import Image

import lanewise as lw
from lanewise.benchmark.score import PARTS
from lanewise.rendering import colors
from lanewise.scenarios.mapped import MapScenario

pytestmark = pytest.mark.slow

HOSTILE = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>"
MERGER, LIT = "a&b=c #100%", '"><b>lit</b>'
BEHAVIORS = {MERGER: "gap-merge", HOSTILE: "constant", "faulty": planners.Faulty("raises")}
EPISODES = 10


def last_x(views):
    """Where it <i>ends</i>."""
    return views[-1].ego_state[1]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's a report")
    lit = MapScenario(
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
    scenarios, metrics = {"merging": "merging", LIT: lit}, {"last_x": last_x}
    return folder, *benchmark(scenarios, BEHAVIORS, folder, episodes=EPISODES, metrics=metrics)


@pytest.fixture(scope="module")
def tab():
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_context(offline=True).new_page()
        browser.close()


@pytest.fixture
def page(tab, results):
    address, requests, errors = (results[0] / "report.html").as_uri(), set(), []
    listeners = {
        "request": lambda request: requests.add(request.url.partition("#")[0]),
        "pageerror": lambda error: errors.append(error),
        "console": lambda message: errors.append(message.text),
    }
    tab.goto("about:blank")
    tab.set_viewport_size({"width": 1280, "height": 720})
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto(address)
    yield settled(tab)
    assert tab.evaluate("window.ran") is None
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (requests, errors) == ({address}, [])


def settled(page):
    page.wait_for_selector("body[aria-busy=false]", state="attached")
    return page


def press(page, selector):
    page.locator(selector).first.click()
    settled(page)


def choose(page, **values):
    for id, value in values.items():
        page.select_option(f"#{id}", value)
        settled(page)


def choose_scenario(page, label):
    page.locator("#tabs").get_by_text(label, exact=True).click()
    settled(page)


def numbers(text):
    return [float(each) for each in re.findall(r"-?\d+\.?\d*", text.replace("\N{MINUS SIGN}", "-"))]


def rows_of(results, **cells):
    return [row for row in results[1] if cells.items() <= row.items()]


def everything_shown(page):
    """The text, the choices, the pictures' pixels and how far the page is scrolled."""
    return settled(page).evaluate("""() => {
        const all = (selector) => [...document.querySelectorAll(selector)];
        return [
            document.body.innerText,
            all("select, input").map((each) => each.value),
            all("[aria-pressed=true]").map((each) => each.textContent),
            all("canvas").map((each) => each.toDataURL()),
            Math.round(scrollY),
        ];
    }""")


def test_the_leaderboard_ranks_by_score_and_shows_what_cost_the_points(page, results):
    choose_scenario(page, "merging")
    expected = sorted(results[2]["results"][:3], key=lambda row: -row["score"])
    rows = page.locator("tr.leaderboard-row:visible").all()
    losses = page.locator(".by-part:visible tr:has(td)").all()
    for row, lost, result in zip(rows, losses, expected, strict=True):
        assert row.locator("bdi").inner_text() == result["behavior"]
        wanted = result["score"], *result["intervals"]["score"]
        assert numbers(row.locator(".main").inner_text()) == pytest.approx(wanted, abs=0.051)
        shown = numbers(" ".join(lost.locator("td").all_inner_texts()))
        assert shown == pytest.approx([result[f"lost_{part}"] for part in PARTS], abs=0.1)
    assert page.locator("#tabs button").last.inner_text() == LIT
    assert "=no way" in page.locator(".errors:visible").inner_text()
    rows[0].get_by_text("Command").click()
    assert page.locator(".revealed:visible code").inner_text() == expected[0]["command"]
    meanings = page.locator("#meanings").inner_text()
    assert re.search(r"Braking.*4\.05 m/s².*The mean over the episodes", meanings)
    assert "Where it <i>ends</i>." in meanings

    press(page, ".by-part:visible [data-watch='0'][data-why=pace]")
    worst = max(
        rows_of(results, scenario="merging", behavior=MERGER),
        key=lambda row: float(row["lost_pace"]),
    )
    assert page.locator("#headline small").inner_text() == f"merging · seed {worst['seed']}"


def test_it_opens_on_a_failure_and_tells_who_was_at_fault_and_why(page, results):
    faults = rows_of(results, behavior=HOSTILE, at_fault="1")
    reason = page.locator("#failures [aria-pressed=true]")
    assert reason.locator("span").inner_text() == "Collision, at fault"
    assert len(faults) > 3
    assert reason.locator("small").inner_text() == f"3 of {len(faults)}"
    assert re.search("Collision with .* is at fault: .+", page.locator("#headline p").inner_text())
    assert page.locator("#stage h3 bdi").all_inner_texts() == [HOSTILE, MERGER]
    assert page.locator(".mark.main").count() == 4  # on the slider, and in each plot
    page.locator("#cases .link").scroll_into_view_if_needed()
    before = everything_shown(page)
    press(page, "#cases .link")
    assert page.locator("#listed").inner_text().endswith(f"of {len(faults)} episodes")
    page.go_back()
    assert everything_shown(page) == before


def test_pictures_and_plots_follow_single_steps_beside_a_chosen_planner(page):
    choose(page, beside="faulty")
    assert page.locator("#stage h3 bdi").all_inner_texts() == [HOSTILE, "faulty"]
    choose(page, beside=MERGER)
    seed = int(numbers(page.locator("#headline small").inner_text())[-1])
    page.locator("#time").fill("0.4")
    page.locator("#time").press("ArrowRight")
    for button in ("#step-on", "#step-on", "#step-back"):
        page.click(button)
    for side, name in enumerate(("constant", "gap-merge")):
        world = lw.make_scenario("merging").world(seed)
        world.set_behavior(0, lw.load_behavior(name))
        world.step(0.6)
        before = world.state(0)[4]
        world.step(0.2)
        _, x, y, _, speed = world.state(0)
        position = numbers(page.locator(".position").nth(side).inner_text())
        assert position == pytest.approx([x, y], abs=0.06)
        readouts = page.locator(f".signal .number:nth-of-type({2 * side + 2})").all_inner_texts()
        leader = world.observe(0).leader()
        headway = [leader.gap / speed] if leader and leader.gap < 4 * speed else []
        wanted = [speed, (speed - before) / 0.2, *headway]
        assert numbers(" ".join(readouts)) == pytest.approx(wanted, abs=0.06)
    page.select_option("#pace", "4")
    page.click("#play")
    page.wait_for_selector("#stage .ending:visible")


def test_the_list_holds_all_episodes_and_sorts_filters_and_gives_commands(page, results):
    assert page.locator("#listed").inner_text() == f"1 to 20 of {len(results[1])} episodes"
    scores = []
    for _ in range(3):
        scores += numbers(" ".join(page.locator("#list .points").all_inner_texts()))
        page.locator("#pages :text-is('Next')").press("Enter")
        settled(page)
    assert scores == pytest.approx(sorted(float(row["score"]) for row in results[1]), abs=0.052)

    choose_scenario(page, "merging")
    choose(page, only=MERGER, sort="last_x")
    press(page, "#list th :text-is('last_x')")
    rows = rows_of(results, scenario="merging", behavior=MERGER)
    seeds = [row["seed"] for row in sorted(rows, key=lambda row: -float(row["last_x"]))]
    assert page.locator("#list .seed").all_inner_texts() == seeds
    press(page, "#list :text-is('Command')")
    words = shlex.split(page.locator("#list code:visible").inner_text())
    assert words[:7] == f"lanewise drive merging --behavior gap-merge --seed {seeds[0]}".split()

    choose_scenario(page, LIT)
    press(page, "#list :text-is('Command')")
    words = shlex.split(page.locator("#list code:visible").inner_text())
    assert lw.make_scenario(words[2]).time_limit == 3  # in a folder whose name has a quote

    choose(page, only="")
    page.fill("#find", "=NO WAY")
    assert settled(page).locator("#list .seed").all_inner_texts() == ["1"]
    press(page, "#list .actions button")
    assert "=no way" in page.locator("#headline").inner_text()


def test_back_forward_and_reload_restore_the_whole_view(page):
    def scrub():
        page.click("#step-back")
        page.select_option("#pace", "2")
        page.click("#episode summary")

    views = []
    for change in (
        lambda: choose_scenario(page, "merging"),
        lambda: press(page, "#cases button:nth-child(2)"),
        lambda: (choose(page, beside="faulty"), scrub()),
        lambda: choose_scenario(page, LIT),
        lambda: choose(page, planner=MERGER),
        lambda: choose(page, only=HOSTILE),
        lambda: page.fill("#find", HOSTILE),
    ):
        change()
        settled(page).evaluate("scrollTo(0, 1400)")
        page.wait_for_function("() => history.state.scrollY === 1400")
        views.append(everything_shown(page))
    assert len({repr(each) for each in views}) == len(views)

    def shown_after(move):  # but for the scrolling, which Playwright does as it uses a control
        move()
        return everything_shown(page)[:-1]

    for view in views[-2:1:-1]:
        assert shown_after(page.go_back) == view[:-1]
    page.reload()
    assert everything_shown(page)[:-1] == views[2][:-1]
    for view in views[3:]:
        assert shown_after(page.go_forward) == view[:-1]
    page.reload()
    assert everything_shown(page) == views[-1]


def test_an_address_that_makes_no_sense_shows_the_first_view(page):
    first = everything_shown(page)
    fields = "scenario", "planner", "why", "in", "seed", "t", "pace", "only", "show", "sort", "page"
    page.goto(page.url + "#" + "&".join(f"{name}=constructor%{HOSTILE}" for name in fields))
    assert everything_shown(page)[:-1] == first[:-1]


def test_the_keyboard_does_not_make_the_page_jump_or_lose_its_place(page):
    def top(selector):
        return page.locator(selector).bounding_box()["y"]

    press(page, "[data-visit=replays]")
    place = top("#replays")
    page.locator("#tabs button").first.focus()
    for key in ("Tab", "Enter", "Tab", "Enter", "Shift+Tab", "Enter"):
        page.keyboard.press(key)
        settled(page)
        assert top("#replays") == pytest.approx(place, abs=1)
    page.locator("#failures button").first.focus()
    page.keyboard.press("Enter")
    assert settled(page).locator("#failures button:focus[aria-pressed=true]").count() == 1
    assert top("#replays") == pytest.approx(place, abs=1)
    page.locator("#method summary").first.focus()
    page.keyboard.press("Shift+Tab")  # the bar must not cover what has the focus
    assert top(":focus") >= page.locator("nav").bounding_box()["height"]


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#time").bounding_box()["width"] > 280
    for selector in ("#list", ".leaderboard:visible", ".by-part:visible"):
        assert page.locator(selector).bounding_box()["width"] < 330


def test_a_replay_shows_signs_and_each_lights_colour_at_its_time(page):
    choose_scenario(page, LIT)
    choose(page, planner=HOSTILE, beside="")
    for time, name in (("0.5", "red"), ("1.5", "green"), ("2.5", "yellow")):
        page.locator("#time").fill(time)
        shot = Image.open(io.BytesIO(page.locator("#stage canvas").screenshot()))
        picture = np.array(shot.convert("RGB"))
        shown = [key for key, each in colors.LIGHTS.items() if len(where(picture, each)) > 50]
        assert shown == [name]
        assert len(where(picture, colors.SIGN_RED)) > 100
