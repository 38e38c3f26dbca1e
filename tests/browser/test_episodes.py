"""The episode player, with a real worker and a real environment."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, find_accessibility_violations, sign_in
from tests.support.lab import store_records, wait_for_condition

STORE_EPISODES = """
import json
from evolution.models import Episode
run = make_run(visualization="episode", generation=2)
add_generations(run, [1, 2])
for generation in (1, 2):
    frames = [
        {"step": step, "image": None, "activations": [1, -1, 0], "total_reward": generation * step}
        for step in range(1, 11)
    ]
    recording = {"frames": frames, "steps_per_second": 5, "notes": ["It cannot render."]}
    recording |= {"node_ids": [0, 1, 2], "output_ids": [2]}
    genome = add_champion(run, generation)
    Episode.objects.create(genome=genome, status="ready", recording=json.dumps(recording))
print(run.pk, genome.pk)
"""


@pytest.fixture(scope="module")
def stored_ids(site):
    """The IDs of a run with two recorded champions, and of the second champion."""
    return [int(word) for word in store_records(site, STORE_EPISODES).split()]


def read_frame(page, index):
    """Return the image, and the fill of each input, at a position of the slider."""
    page.get_by_label("Step of the episode").fill(str(index))
    fills = page.locator(".diagram .input circle").evaluate_all(
        "circles => circles.map((circle) => getComputedStyle(circle).fill)"
    )
    return page.locator(".episode img").get_attribute("src"), fills


def assert_episode_is_visible_without_scrolling(page):
    for viewport in (PHONE["viewport"], {"width": 1440, "height": 800}):
        page.set_viewport_size(viewport)
        page.evaluate("scrollTo(0, 0)")
        expect(page.locator(".episode img")).to_be_in_viewport(ratio=0.99)
        wait_for_condition(page, "document.documentElement.scrollWidth <= innerWidth")


def test_cartpole_started_from_the_admin_plays_its_episode(page):
    sign_in(page)
    page.goto("/admin/evolution/run/add/")
    page.get_by_label("Environment", exact=True).select_option(label="CartPole-v1")
    page.get_by_role("button", name="Start the environment").click()
    expect(page).to_have_url(re.compile(r"/runs/\d+/$"))
    expect(page.locator("[data-panel=status]")).to_contain_text(re.compile("finished|solved", re.I))
    expect(page.locator(".episode [data-position]")).to_contain_text(re.compile(r"of \d{3}"))

    image = page.locator(".episode img")
    expect(image).not_to_have_attribute("src", image.get_attribute("src"))
    wait_for_condition(page, "document.querySelector('.episode img').naturalWidth === 600")
    (first_image, first_fills), (image, fills) = read_frame(page, 0), read_frame(page, 40)
    assert first_image != image
    assert first_fills != fills
    expect(page.locator(".diagram .output.highest")).to_have_count(1)
    assert find_accessibility_violations(page) == []

    assert_episode_is_visible_without_scrolling(page)
    page.get_by_role("link", name="See its genes").click()
    expect(page).to_have_url(re.compile(r"/genomes/\d+/$"))
    assert_episode_is_visible_without_scrolling(page)


def test_keyboard_controls_a_player_that_reduced_motion_starts_paused(new_page, stored_ids):
    page = new_page(reduced_motion="reduce")
    page.goto(f"/genomes/{stored_ids[1]}/")
    position, slider = page.locator("[data-position]"), page.get_by_label("Step of the episode")
    expect(position).to_have_text("Step 1 of 10 · Reward 2")
    expect(page.locator(".episode button")).to_have_text("Play")
    expect(page.locator(".episode [role=status]")).to_contain_text("total reward of 20")
    expect(page.get_by_text("It cannot render.")).to_be_visible()
    expect(page.locator("[data-neuron='1']")).to_have_attribute("data-sign", "negative")
    slider.press("ArrowRight")
    expect(slider).to_have_attribute("aria-valuetext", "Step 2 of 10 · Reward 4")
    slider.press("Space")
    expect(position).to_have_text("Step 10 of 10 · Reward 20")
    assert find_accessibility_violations(page) == []


def test_late_episode_is_not_shown_beside_another_champion(new_page, stored_ids):
    (run_id, genome_id), held_routes = stored_ids, []
    page = new_page(reduced_motion="reduce")
    url = f"**/genomes/{genome_id}/episode.json"
    page.route(url, lambda route: route.abort())
    page.goto(f"/runs/{run_id}/")
    expect(page.get_by_text("The server cannot be reached. Trying again…")).to_be_visible()
    with page.expect_request(url):
        page.route(url, lambda route: held_routes.append(route))

    position, selector = page.locator("[data-position]"), page.get_by_label("Champion shown")
    selector.fill("0")
    expect(position).to_have_text("Step 1 of 10 · Reward 1")
    with page.expect_request_finished(lambda request: request.url.endswith("episode.json")):
        held_routes[0].continue_()
    page.get_by_label("Step of the episode").fill("2")
    expect(position).to_have_text("Step 3 of 10 · Reward 3")
    selector.fill("1")
    expect(position).to_have_text("Step 1 of 10 · Reward 2")
