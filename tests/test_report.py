"""The report, in a real browser."""

import pytest
from support import built, run

import sessrec

HOSTILE = "<script>alert(1)</script>$\\x$"


@pytest.fixture(scope="module")
def hostile(simulated, tmp_path_factory):
    """Every item's id, and a city, hold markup."""
    log = simulated[0].copy()
    on_item = log["action"].str.match("click|view")
    log["reference"] = log["reference"].mask(on_item, HOSTILE + log["reference"].astype(str))
    log["shown"] = log["shown"].str.replace(r"(^|\|)(?=.)", lambda found: found[0] + HOSTILE, regex=True)
    log["city"] = HOSTILE + "\x07" + log["city"]
    return built(tmp_path_factory.mktemp("hostile") / "ws", log)


def opened(page, file):
    page.goto(file.as_uri())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert (page.faults, page.fetched, page.locator("script").count()) == ([], [], 0)
    assert HOSTILE in page.locator("figure", has_text="Bad: session").first.inner_text()
    return page.locator("body").inner_text()


def test_a_rerankers_report(hostile, page):
    settings = {"list_rnn": "gru", "step_rnn": "gru", "list_units": 4, "step_units": 4, "epochs": 2}
    trained = sessrec.train(
        "from subsessions where device is not null", "m1", settings, name="<b>net", workspace=hostile
    )
    other = sessrec.train(model="cl-l", workspace=hostile)
    run("sessrec", "report", "<b>net", other.id, cwd=hostile)
    text = opened(page, hostile / "report.html")
    assert f"MRR is {trained.metrics['test']['mrr']:.3f} on {trained.cases['test']} test cases" in text
    assert f"cl-l (sees the future)\t{other.cases['test']}\t{other.metrics['test']['mrr']:.3f}" in text
    for caption in (
        "Validation loss by epoch",
        "Confusion matrix",
        "MRR by city",
        "Attention by action",
        "Feature importance",
        "List lengths",
    ):
        assert caption in text
    by_position = page.locator("figure", has_text="By the position clicked").locator("td:nth-child(2)")
    assert sum(map(int, by_position.all_inner_texts())) == trained.cases["test"]


def test_a_next_item_report_with_its_study(hostile, page):
    tuned = sessrec.tune(model="v-sknn", trials=4, top=[2], reruns=1, workspace=hostile)
    text = opened(page, sessrec.report([tuned.run], output=hostile / "next.html", workspace=hostile))
    assert f"MRR@20 is {tuned.run.metrics['test']['mrr@20']:.3f}" in text
    for caption in ("MRR@20 by target_action", "Score by trial and phase", "The effect of neighbours", "The top ten"):
        assert caption in text
    with pytest.raises(sessrec.SessrecError, match="different tasks"):
        sessrec.report([tuned.run, sessrec.train(model="pos", workspace=hostile)], workspace=hostile)
