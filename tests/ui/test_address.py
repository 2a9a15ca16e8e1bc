import pytest
from streamlit.testing.v1 import AppTest

from tee4ehr.ui.common.sharing import opaque

USUAL = ("Ann Roe", 24, [], "7001")


def choices():
    import streamlit as st

    from tee4ehr.ui.common import address
    from tee4ehr.ui.common.sharing import keep_number, keep_several, pick, pin

    gone = st.session_state.get("gone", ())
    cohort = pick("Cohort", "cohort", ["ward", "icu"], str)
    address.enter(cohort)
    address.notice_board()
    people = ["Ann Roe", "Bo Poe"] if cohort == "ward" else ["Cy Doe"]
    pick("Who", "who", [name for name in people if name not in gone])
    if not st.toggle("Hide the hour", key="hidden"):
        keep_number("hour", 0, 2_000_000, 24)
        st.slider("Hour", 0, 2_000_000, key="hour")
    keep_several("same", ["sex", "1.5"], spell=str)
    st.multiselect("Same", ["sex", "1.5"], key="same")
    stays = [stay for stay in (["7001", "7002"] if cohort == "ward" else ["8001"]) if stay not in gone]
    if pin("stay", stays, stays[0])[1]:
        address.refuse("stay", "Open another stay")
    st.selectbox("Stay", stays, key="stay")


def opened(**query):
    app = AppTest.from_function(choices, default_timeout=60)
    app.query_params.update(query)
    return app.run()


def view(app):
    assert not app.exception
    widgets = app.selectbox("who"), app.slider("hour"), app.multiselect("same"), app.selectbox("stay")
    return tuple(widget.value for widget in widgets)


def notices(app):
    return " ".join(notice.value for notice in app.warning)


def test_an_address_reopens_the_choices_and_holds_no_name():
    app = opened()
    assert list(app.query_params) == ["stay"]
    app.selectbox("who").select("Bo Poe").run().slider("hour").set_value(1_234_567).run()
    app.multiselect("same").set_value(["1.5", "sex"]).run().selectbox("stay").select("7002").run()
    assert "Poe" not in str(app.query_params) and "7002" not in str(app.query_params)
    again = opened(**app.query_params)
    assert view(again) == ("Bo Poe", 1_234_567, ["1.5", "sex"], "7002") and not notices(again)


def test_an_earlier_address_brings_back_the_defaults_that_it_leaves_out():
    app = opened()
    first = dict(app.query_params)
    app.slider("hour").set_value(7).run().selectbox("who").select("Bo Poe").run()
    app.query_params = dict(first)
    assert view(app.run()) == USUAL and app.query_params == first


def test_a_browser_that_lags_behind_the_address_undoes_no_choice():
    app = opened(hour="5")
    late = dict(app.query_params)
    for hour in (6, 7):
        app.query_params = dict(late)
        assert app.slider("hour").set_value(hour).run().slider("hour").value == hour
        assert app.query_params["hour"] == str(hour)


def test_a_choice_outlasts_the_runs_that_do_not_draw_it():
    app = opened(hour="5").slider("hour").set_value(6).run()
    assert (
        view(app.toggle("hidden").set_value(True).run().run().toggle("hidden").set_value(False).run())[1] == 6
    )


@pytest.mark.parametrize(
    ("query", "shown", "said"),
    [
        ({"who": opaque("Nobody")}, USUAL, "choices isn't here, so the usual"),
        ({"hour": "nan"}, USUAL, "hour isn't here, so 24"),
        ({"hour": "[x](y)"}, USUAL, "hour isn't here, so 24"),
        ({"hour": "-inf"}, ("Ann Roe", 0, [], "7001"), "hour isn't here, so 0"),
        ({"hour": "3.7"}, ("Ann Roe", 3, [], "7001"), "hour isn't here, so 3"),
        ({"same": "sex.gone"}, ("Ann Roe", 24, ["sex"], "7001"), "filter isn't here, so it is left out"),
    ],
)
def test_what_a_link_names_in_vain_is_said_until_the_next_choice(query, shown, said):
    app = opened(**query).run()
    assert view(app) == shown and said in notices(app)
    assert not notices(app.selectbox("stay").select("7002").run())


def test_nothing_stands_in_for_a_missing_stay_until_the_user_asks():
    app = opened(stay=opaque("9999")).run()
    assert "link's stay isn't here" in notices(app) and "Stay" not in [each.label for each in app.selectbox]
    assert app.query_params["stay"] == opaque("9999")
    assert view(app.button[0].click().run()) == USUAL and not notices(app)


def test_a_held_choice_that_vanishes_is_said_unless_another_cohort_explains_it():
    link = {"who": opaque("Bo Poe"), "stay": opaque("7002")}
    for gone, said in (("Bo Poe", "choices is no longer here"), ("7002", "stay is no longer here")):
        app = opened(**link)
        app.session_state["gone"] = [gone]
        assert said in notices(app.run())
    app.session_state["gone"] = []
    assert view(app.run())[3] == "7002"

    app = opened(**link).selectbox("cohort").select("icu").run()
    assert view(app) == ("Cy Doe", 24, [], "8001") and not notices(app)
