"""Rendering time, update latency and memory of the run pages, with `serve` and Chromium."""

import time
from statistics import median, quantiles

import pytest

from tests.support.lab import get_chart_column, open_run, store_records, wait_for_condition
from tests.support.site import Site, wait_until_true

GENERATIONS = 100_000
RUN_COUNT = 10_000
WATCH_SECONDS = 15
OUTLIER_GENERATION = 31_337

# A task whose fitness is the time, from which the browser computes a generation's latency.
CLOCK_TASK = """
import time
from evolution.tasks import make_preset

def read_clock(network):
    time.sleep(0.003)
    return time.time()

PRESETS = [make_preset("clock", read_clock, inputs=2, outputs=1, population=10)]
"""
RECORD_DELAYS_SCRIPT = """() => {
  window.delays = [];
  let pointCount = charts.fitness.points.length;
  document.addEventListener("generations-changed", () => {
    const newPoints = charts.fitness.points.slice(pointCount);
    delays.push(...newPoints.map((point) => Date.now() - 1000 * point.best_fitness));
    pointCount = charts.fitness.points.length;
  });
}"""
RECORD_FIRST_DRAW_SCRIPT = """document.addEventListener("generations-changed", () => {
  requestAnimationFrame(() => (window.drawnAfter ??= performance.now()));
});"""


@pytest.fixture
def site(tmp_path):
    task_file = tmp_path / "clock.py"
    task_file.write_text(CLOCK_TASK)
    with Site(tmp_path, "--no-demo", NEUROWEB_TASKS=str(task_file)) as site:
        yield site


def start_long_run(site, page, preset):
    site.run_shell(
        "from evolution.runs.lifecycle import queue_run\n"
        f"queue_run({preset!r}, seed=1, seconds=600, overrides={{'stop_when_solved': False}})"
    )
    wait_until_true(lambda: page.request.get("/runs/1/points.json?first=1&last=1").json()["points"])
    open_run(page, 1)


def test_long_run_renders_within_one_second(site, page):
    fitness = f"lambda n: 99.0 if n == {OUTLIER_GENERATION} else math.log(n) + random.random()"
    store_records(
        site,
        f"add_generations(make_run(pk=1), range(1, {GENERATIONS + 1}), best_fitness={fitness})",
    )
    page.add_init_script(RECORD_FIRST_DRAW_SCRIPT)
    times = []
    for _ in range(5):
        # Navigating away closes the feed, so that each visit reads the whole run again.
        page.goto("/runs/")
        page.goto("/runs/1/")
        wait_for_condition(page, "window.drawnAfter")
        times.append(page.evaluate("drawnAfter"))
    open_run(page, 1)
    numbers = get_chart_column(page)
    print(f"\n{GENERATIONS:,} generations as {len(numbers):,} points")
    print(f"drawn after {median(times):.0f} ms (median of 5; slowest {max(times):.0f} ms)")
    assert len(numbers) <= 2000
    assert OUTLIER_GENERATION in numbers
    assert median(times) < 1000


def test_run_list_responds_within_100_ms(site, page):
    store_records(
        site,
        f"""
champion = add_champion(make_run())
curve = list(range(60))
Run.objects.bulk_create(
    build_run(seed=n, name=f"trial {{n}}", strength=n % 977, curve=curve, champion=champion)
    for n in range({RUN_COUNT - 1})
)""",
    )
    medians = []
    for query in ("", "?sort=strongest&page=300", "?q=trial+7&preset=xor&status=finished"):
        times = []
        for _ in range(15):
            start = time.perf_counter()
            assert page.request.get(f"/runs/{query}").ok
            times.append(1000 * (time.perf_counter() - start))
        medians.append(median(times))
        print(f"\n/runs/{query} of {RUN_COUNT:,} runs: {medians[-1]:.0f} ms (median of 15)")
    assert max(medians) < 100


def test_generation_renders_within_500_ms(site, page):
    start_long_run(site, page, "clock")
    page.evaluate(RECORD_DELAYS_SCRIPT)
    page.wait_for_timeout(1000 * WATCH_SECONDS)
    delays = page.evaluate("delays")
    p95 = quantiles(delays, n=20)[-1]
    print(f"\n{len(delays)} generations, from evaluated to drawn: median {median(delays):.0f} ms,")
    print(f"95th percentile {p95:.0f} ms, slowest {max(delays):.0f} ms")
    assert p95 < 500


def test_page_memory_is_bounded_during_a_fast_run(site, page):
    start_long_run(site, page, "xor")
    wait_for_condition(page, "charts.fitness.points.at(-1).number > 4000")
    cdp_session = page.context.new_cdp_session(page)
    heaps, nodes = [], []
    for _ in range(6):
        page.wait_for_timeout(1000 * WATCH_SECONDS)
        cdp_session.send("HeapProfiler.collectGarbage")
        heaps.append(cdp_session.send("Runtime.getHeapUsage")["usedSize"] / 1e6)
        nodes.append(cdp_session.send("Memory.getDOMCounters")["nodes"])
        print(
            f"\ngeneration {get_chart_column(page)[-1]:,}: {heaps[-1]:.1f} MB, "
            f"{nodes[-1]:,} DOM nodes",
            end="",
        )
    # The number of points oscillates between about MAX_POINTS / 2 and MAX_POINTS.
    assert max(heaps[3:]) < max(heaps[:3]) + 2
    assert max(nodes[3:]) < 1.5 * max(nodes[:3])
