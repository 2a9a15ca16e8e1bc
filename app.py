"""Home: what is loaded, and three pictures that lead to their pages. `streamlit run` also imports it, for `app`."""

if __name__ == "__main__":
    from tee4ehr.ui import home
    from tee4ehr.ui.common.shell import start_page

    page = start_page("Home", heading="TEE4EHR")

    home.what_is_loaded(page)
    home.pictures(page)
    home.planted_truths(page)
else:
    import streamlit as st

    from tee4ehr.ui.server import MIDDLEWARE, lifespan

    app = st.App(__file__, middleware=MIDDLEWARE, lifespan=lifespan)
