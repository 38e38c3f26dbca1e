import csv
import io

import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.lab import get_chart_column, open_run, store_records, wait_for_condition
from tests.support.site import wait_until_true

SHORT, LONG, GRADIENT, LIVE, MANY_SPECIES, GAME, EMPTY = range(1, 8)


@pytest.fixture(scope="module", autouse=True)
def runs(site):
    store_records(
        site,
        f"""
run = add_generations(make_run(pk={SHORT}, status="paused"), range(1, 101))
add_champion(run, 1)
add_champion(run, 40, make_document([make_link(0, 0, 3), make_link(1, 3, 2)], hidden=1))
add_generations(make_run(pk={LONG}), range(1, 3001))
add_generations(
    make_run(pk={GRADIENT}), range(1, 50), species_sizes=[], threshold=None,
    best_fitness=lambda n: -(0.7 ** n), mean_fitness=None, fitness_std=None,
)
# The 70 species reverse their order of size, and the smallest one is replaced.
add_generations(make_run(pk={MANY_SPECIES}), [1], species_sizes=[[n, n] for n in range(1, 71)])
add_generations(
    Run.objects.get(pk={MANY_SPECIES}), [2], species_sizes=[[n, 72 - n] for n in range(2, 72)]
)
add_champion(add_generations(make_run(pk={GAME}, preset="tictactoe", task="tictactoe"), [1]))
make_run(pk={EMPTY}, message="Out of time.")
""",
    )


def test_cutting_the_socket_mid_run_leaves_no_gap_or_repeat(site, page):
    connection = {"is_cut": False}

    def relay(socket):
        connection["socket"] = socket
        socket.close() if connection["is_cut"] else socket.connect_to_server()

    def read_stored_rows():
        rows = csv.DictReader(io.StringIO(page.request.get(f"/runs/{LIVE}/generations.csv").text()))
        return [(int(row["generation"]), float(row["best_fitness"])) for row in rows]

    page.route_web_socket("**/ws/runs/*/", relay)
    sign_in(page)
    overrides = {"population": 20_000, "stop_when_solved": False}
    store_records(site, f"make_run({overrides}, pk={LIVE}, status='queued', max_generations=2000)")
    wait_until_true(read_stored_rows)
    open_run(page, LIVE)

    connection["is_cut"] = True
    connection["socket"].close()
    expect(page.get_by_role("alert")).to_contain_text("Connection lost")
    shown_count = len(get_chart_column(page))
    stored_count = wait_until_true(
        lambda: len(read_stored_rows()) > shown_count + 2 and len(read_stored_rows())
    )
    assert len(get_chart_column(page)) == shown_count
    connection["is_cut"] = False
    wait_for_condition(page, f"charts.fitness.plot.data[0].length > {stored_count + 2}")

    numbers, *_, best, _ = page.evaluate("charts.fitness.plot.data")
    assert numbers == list(range(1, len(numbers) + 1))
    assert list(zip(numbers, best, strict=True)) == read_stored_rows()[: len(numbers)]

    page.get_by_role("button", name="Stop run").click()
    expect(page.locator("[data-panel=status] .badge")).to_have_text("stopped")


def test_zoom_survives_new_generations_and_another_axis(site, page):
    open_run(page, SHORT)
    box = page.locator("[data-chart=fitness] .u-over").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.25, box["y"] + 40)
    expect(page.locator(".tooltip:visible")).to_contain_text("Generation 26")
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.5, box["y"] + 40, steps=3)
    page.mouse.up()
    wait_for_condition(page, "charts.species.plot.data[0].length < 30")
    zoomed = get_chart_column(page)

    store_records(site, f"add_generations(Run.objects.get(pk={SHORT}), range(101, 121))")
    expect(page.locator("[data-panel=facts]")).to_contain_text("120")
    assert get_chart_column(page) == zoomed
    page.get_by_role("combobox", name="Over").select_option("evaluations")
    assert get_chart_column(page) == [150 * number for number in zoomed]
    page.get_by_role("button", name="Show all").click()
    assert len(get_chart_column(page)) == 120


def test_zoom_into_long_run_fetches_every_generation(page):
    open_run(page, LONG)
    assert len(get_chart_column(page)) <= 2000
    page.get_by_role("button", name="Zoom in").click()
    wait_for_condition(page, "charts.fitness.plot.data[0].length === 1501")
    assert get_chart_column(page) == list(range(1500, 3001))


def test_replay_moves_charts_species_and_diagram_together(page):
    open_run(page, SHORT)
    neurons = page.locator(".diagram .neuron")
    expect(neurons).to_have_count(2)
    page.get_by_label("Champion shown").fill("0")
    expect(neurons).to_have_count(1)
    expect(page.locator("[data-part=events]")).to_have_text("The run begins with 150 networks.")

    page.get_by_label("Generation shown").fill("38")
    page.get_by_role("button", name="Step forward").click()
    expect(neurons).to_have_count(2)
    expect(page.locator("[data-part=events]")).to_have_text(
        "There is a new champion. Species 11 is born. Species 1 dies out."
    )
    expect(page.locator(".main-charts .dim-overlay:visible")).to_have_count(3)

    page.get_by_role("button", name="Replay", exact=True).click()
    expect(page.locator("[data-part=generation]")).not_to_have_text("Generation 40")
    page.get_by_role("button", name="End", exact=True).click()
    expect(page.locator(".dim-overlay:visible")).to_have_count(0)


def test_algorithm_without_species_hides_them_and_log_scale_takes_negative_fitness(page):
    open_run(page, GRADIENT)
    expect(page.locator("[data-chart=species]")).to_be_hidden()
    expect(page.locator("[data-part=explanation]")).to_be_hidden()
    page.get_by_label("Log scale").check()
    positions = get_chart_column(page, column=-2)
    assert positions[1] - positions[0] == pytest.approx(positions[31] - positions[30], rel=0.001)


def test_chart_is_saved_as_an_image(page):
    open_run(page, LONG)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save Fitness as an image").click()
    assert download.value.suggested_filename == "fitness-xor-2.png"
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_births_and_extinctions_include_merged_species(page):
    page.goto(f"/runs/{MANY_SPECIES}/")
    events = page.locator("[data-part=events]")
    expect(events).to_have_text("Species 71 is born. Species 1 dies out.")


def test_silent_connection_loss_is_shown_and_recovered(page):
    connection = {"is_silent": False}

    def relay(socket):
        server = socket.connect_to_server()
        server.on_message(lambda message: connection["is_silent"] or socket.send(message))

    page.route_web_socket("**/ws/runs/*/", relay)
    page.clock.install()
    open_run(page, SHORT)
    badge = page.locator("[data-panel=status] .badge")
    expect(badge).to_have_text("paused")

    connection["is_silent"] = True
    page.clock.run_for(13_000)
    expect(badge).to_have_text("not connected")
    expect(page.get_by_role("alert")).to_contain_text("Connection lost")

    connection["is_silent"] = False
    expect(badge).to_have_text("paused")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_play_button_appears_when_champion_card_fails(page):
    page.route("**/champion/*/", lambda route: route.fulfill(status=500))
    page.goto(f"/runs/{GAME}/")
    expect(page.locator("[data-card-error]")).to_be_visible()
    expect(page.get_by_role("button", name="Play against it")).to_be_visible()

    page.unroute("**/champion/*/")
    expect(page.locator(".diagram")).to_be_visible()
    expect(page.locator("[data-card-error]")).to_be_hidden()


def test_run_without_generations_explains_its_empty_parts(page):
    page.goto(f"/runs/{EMPTY}/")
    expect(page.locator("[data-chart=fitness]")).to_contain_text("Out of time. No generation")
    expect(page.locator("[data-card] > :visible")).to_have_text(
        "This run ended before it had a champion."
    )
