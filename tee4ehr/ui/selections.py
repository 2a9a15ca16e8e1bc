"""What the user has picked. It is kept for each cohort, outside any widget, so it survives a page switch."""

from dataclasses import dataclass, field

import streamlit as st

from tee4ehr.analysis.subgroups import Subgroup
from tee4ehr.cohort import Cohort


@dataclass
class Selections:
    subgroups: dict[str, Subgroup] = field(default_factory=dict)
    lassoed: Subgroup | None = None
    """Selected on the map, and not named yet."""
    stay: int | None = None
    choices: dict[str, str] = field(default_factory=dict)

    def keep(self, group: Subgroup) -> None:
        """The Attention page then opens on the newest subgroups."""
        self.subgroups[group.name] = group
        self.lassoed = None
        for side in ("first", "second"):
            self.choices.pop(side, None)

    def forget(self, name: str) -> None:
        self.subgroups.pop(name, None)

    def choose(
        self, label: str, key: str, options: dict[str, str], default: str, help: str | None = None
    ) -> str:
        """A drop-down list whose choice is remembered. `options` maps each choice to the text shown."""
        widget = f"choice-{key}"
        chosen = self.choices.get(key)
        st.session_state[widget] = chosen if chosen in options else default
        return st.selectbox(
            label,
            list(options),
            format_func=lambda option: options[option],
            key=widget,
            help=help,
            on_change=lambda: self.choices.update({key: st.session_state[widget]}),
        )


def selections(cohort: Cohort) -> Selections:
    return st.session_state.setdefault(f"selections-{cohort.fingerprint}", Selections())
