"""Helpers that drive the lab's pages in browser tests and benchmarks."""

CAPTURE_CHARTS_SCRIPT = """async () => {
  const { Chart } = await import("/static/evolution/charts/chart.js");
  const draw = Chart.prototype.draw;
  window.charts = {};
  Chart.prototype.draw = function (changes) {
    charts[this.root.dataset.chart] = this;
    return draw.call(this, changes);
  };
}"""


def store_records(site, code):
    """Run code in the site's shell with `records` imported, and return its output."""
    return site.run_shell(f"from tests.support.records import *\n{code}")


def open_run(page, run_id):
    """Open a run's page, and expose its charts by name in `window.charts`."""
    page.goto(f"/runs/{run_id}/")
    page.evaluate(CAPTURE_CHARTS_SCRIPT)
    page.get_by_label("Log scale").check()
    page.get_by_label("Log scale").uncheck()
    wait_for_condition(page, "charts.fitness?.plot.data[0].length > 0")


def wait_for_condition(page, condition):
    page.wait_for_function(f"() => {condition}")


def get_chart_column(page, chart="fitness", column=0):
    return page.evaluate("([name, i]) => charts[name].plot.data.at(i)", [chart, column])
