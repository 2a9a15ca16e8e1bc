"""Every view of the Similar patients page, by what its address holds."""

from tee4ehr.ui.similar_patients.research_tab import PARTS

SIMILAR_VIEWS = [
    *({"tab": tab} for tab in "012"),
    {"tab": "2", "view": "orders"},
    {"tab": "3", "values": "yes", "future": "yes"},
    *({"tab": "4", "part": part} for part in PARTS),
]


def follow(app, **link):
    app.query_params.update(link)
    assert not app.run().exception and not app.error, (link, [each.value for each in app.error])
    return app
