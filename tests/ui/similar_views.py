"""Every view of the Similar patients page, by what its address holds."""

from tee4ehr.ui.similar_patients.research_tab import PARTS

TABS = ["their-course", "what-happened", "why-these", "this-patient", "research"]
SIMILAR_VIEWS = [
    *({"tab": tab} for tab in TABS[:3]),
    {"tab": "why-these", "view": "orders"},
    {"tab": "this-patient", "values": "on", "future": "on"},
    *({"tab": "research", "part": part} for part in PARTS),
]


def follow(app, **link):
    app.query_params.update(link)
    assert not app.run().exception and not app.error, (link, [each.value for each in app.error])
    return app
