"""The picture that the page, the report and a notebook open on."""

import re

import numpy as np
import pandas as pd
import pytest
from markupsafe import escape

import drift
from drift.figures.tracks import Series, Track, tracks
from drift.report import report_html
from drift.report.timeline import timeline_html

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def frame(steady):
    """In 2018 the ages rise and a test goes out of use. 2020 has 12 rows."""
    frame = pd.concat([steady(), steady(12, seed=1).assign(year=2020)], ignore_index=True)
    late = frame["year"] >= 2018
    return frame.assign(age=frame["age"] + 12 * late, crp=frame["crp"].mask(late & (frame.index % 4 > 0)))


@pytest.fixture(scope="module")
def result(frame):
    return drift.analyse(frame, time="year", outcome="died=yes", steps=1, titles={"age": MARKUP})


def test_each_track_is_the_tables_own_series_without_its_small_period(frame, result):
    volume, *others = drawn = tracks(result)
    by_year = frame.assign(died=frame["died"] == "yes", blank=frame["crp"].isna()).groupby("year")
    assert volume.series[0].values.tolist() == by_year.size().tolist()
    truths = by_year["died"].mean(), by_year["age"].median(), by_year["blank"].mean()
    for track, truth in zip(others, truths, strict=True):
        np.testing.assert_allclose(track.series[0].values, [*truth[:4], np.nan])
    assert [(track.lane.group, track.changes) for track in others[1:]] == [
        ("patients", (2,)),
        ("recording", (2,)),
    ]

    figure = result.figure()
    for trace, track in zip(figure.data, drawn, strict=True):
        np.testing.assert_array_equal(trace.y, track.series[0].values)
    assert [(shape.x0, shape.x1) for shape in figure.layout.shapes] == [(1.5, 2.5)] * 2


def test_a_higher_value_is_drawn_higher_and_users_text_stays_text(result):
    ages = timeline_html(result, "button").split("<button")[1]
    heights = [-float(y) for y in re.findall(r'<circle cx="[\d.]+%" cy="([\d.]+)%"', ages)]
    assert np.corrcoef(heights, tracks(result)[2].series[0].values[:4])[0, 1] > 0.999
    assert "&lt;img" in ages and "<img" not in ages + str(result.figure().layout.annotations)


def test_the_reports_picture_leaves_out_what_rests_on_few_people(steady):
    frame = steady()
    frame.loc[frame["year"] == 2017, "died"] = "no"
    frame.loc[frame.index[frame["year"] == 2017][:3], "died"] = "yes"
    result = drift.analyse(frame, time="year", outcome="died=yes", steps=1)
    assert timeline_html(result).count("<circle") == 8
    assert report_html(result).split("<script>")[0].count("<circle") == 6


def test_no_line_joins_groups(frame):
    sites = frame.assign(
        site=frame["year"].map(dict(zip(range(2016, 2021), ["Oak", "Elm", "Ash", "Fir", "Yew"], strict=True)))
    )
    result = drift.analyse(sites.drop(columns="year"), time="site", outcome="died=yes", steps=1)
    assert not result.ordered and result.lanes and 'class="series"' not in timeline_html(result)
    figures = result.figure(), result.figure("timeline"), result.evidence(0)
    assert {trace.mode for figure in figures for trace in figure.select_traces({"type": "scatter"})} == {
        "markers"
    }


def test_without_a_finding_it_has_the_volume_the_outcome_and_the_summary(steady):
    result = drift.analyse(steady(), time="year", outcome="died=yes", steps=2)
    assert not result.lanes and len(result.figure().data) == 2
    assert all(escape(sentence) in timeline_html(result) for sentence in result.summary)


def test_a_tracks_scale_holds_the_intervals_of_the_points_that_it_draws():
    interval = np.array([0.1, 0.0]), np.array([0.24, 0.9])
    series = Series("share", np.array([0.16, np.nan]), ["16%", ""], interval=interval)
    assert Track("Died", (series,), "red", bars=False).extent == (0, 0.24)
