import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from cerebel.report.advice import advise
from cerebel.report.fit import fit_page, score_table


def html_of(evidence):
    return fit_page(evidence, advise(evidence)).html()


def test_the_report_has_every_part(evidence_of, lag_log):
    html = html_of(evidence_of(lag_log(), test=lag_log(seed=1)))
    assert re.findall("<h2>(.*?)</h2>", html) == [
        "Summary",
        "Measured against simulated",
        "Free-run and one-step error",
        "Residual correlations",
        "Error against size",
        "Poles and Bode plot",
        "Equations",
        "Using the model",
    ]
    assert "y[k] = 0.8*y[k-1] + u[k-1]" in html
    assert f">{-1 / np.log(0.8):.4g}</td>" in html
    assert ">diverged</td>" in html


def test_errors_of_a_true_model_are_those_of_the_noise(evidence_of, lag_log):
    evidence = evidence_of(lag_log(noise=0.1), test=lag_log(noise=0.2, seed=1))
    columns, (row,) = score_table(evidence)
    scores = dict(zip(columns, row, strict=True))
    assert (scores["Held-out RMSE"], scores["Test RMSE"]) == pytest.approx((0.1, 0.2), rel=0.05)
    assert np.nanstd(evidence.training.one_step_errors) == pytest.approx(0.1 * np.hypot(1, 0.8), rel=0.05)
    values, band = evidence.training.own_correlation(0)
    assert values[0] == pytest.approx(1)
    assert np.mean(np.abs(values[1:]) > band) < 0.1


def test_gaps_missing_values_and_a_diverging_test_run_are_reported(evidence_of, lag_log):
    holed = lag_log(seed=1)
    holed["y"][100:110] = np.nan
    evidence = evidence_of([lag_log(), holed, lag_log(np.arange(3.0))], pole=1.5, horizon=3, test=holed)
    html = html_of(evidence)
    assert all(words in html for words in ["3-step prediction", "records laid end to end", ">unstable</td>"])


def test_a_constant_output_is_reported(evidence_of, lag_log):
    assert "no change in y" in html_of(evidence_of(lag_log(y=np.full(2000, 0.1)), gain=0.0, pole=1.0))


def test_a_long_log_gives_a_small_report(evidence_of, lag_log):
    html = html_of(evidence_of(lag_log(np.random.default_rng(0).normal(size=300_000))))
    assert len(html.split("<script>")[0]) < 4e6


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_draws_every_figure_and_shows_hostile_names_as_text(evidence_of, lag_log, tmp_path):
    name, log = "</script><b id=injected>y</b>", lag_log()
    html = html_of(evidence_of({"u": log["u"], name: log["y"]}, output=name))
    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    options = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = ["chromium", *options, "--dump-dom", (tmp_path / "report.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=200, check=True).stdout
    body = shown[shown.index("<main>") : shown.index("</main>")]
    figures = [json.loads(text) for text in re.findall(r'<script type="application/json">(.*?)</script>', body)]
    assert body.count('class="js-plotly-plot"') == len(figures) == 7
    assert '<b id="injected"' not in body
    assert "&lt;b id=injected&gt;y&lt;/b&gt;</text>" in body
