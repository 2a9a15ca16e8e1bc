"""What the user has picked. It is kept for each cohort, outside any widget, so it survives a page switch."""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from tee4ehr.analysis.grouping.subgroups import REST, Subgroup
from tee4ehr.cohort import Cohort
from tee4ehr.ui.common import address
from tee4ehr.ui.common.sharing import keep, keep_found, opaque

SIDES = ("first", "second")
"""The keys of the two subgroups that are compared. No other subgroup is shown in the place of one that is gone."""


@dataclass
class Selections:
    newest: str | None = None
    """The key of the subgroup that this tab made last."""
    stay: int | None = None
    choices: dict[str, str] = field(default_factory=dict)
    made: dict[str, int] = field(default_factory=dict)
    """The `address.arrival` during which `set` made each choice that no page has shown yet."""

    def note_saved(self, group: Subgroup) -> None:
        """The Attention page then opens on the last two subgroups that this tab made."""
        pair = (self.newest, group.key) if self.newest and self.newest != group.key else (group.key, REST)
        self.newest = group.key
        self.set("first", pair[0])
        self.set("second", pair[1])

    def set(self, key: str, option: str) -> None:
        """Makes a choice for the user, from the next run on."""
        self.choices[key], self.made[key] = option, address.arrival()

    def deleted(self, group: str) -> None:
        """This tab deleted the subgroup with this key, so its going needs no notice."""
        for side in SIDES:
            if self.choices.get(side) == group:
                del self.choices[side]
                address.forget(side)

    def hold(
        self,
        key: str,
        options: list[str],
        default: str,
        spell: Callable[[str], str] = opaque,
        pinned: bool = False,
    ) -> str:
        """A choice that is kept from page to page, and in the URL: if `pinned`, even while it is the default."""
        just_made, remembered = self.made.pop(key, None) == address.arrival(), self.choices.get(key)
        from_elsewhere = address.is_new(key) and not address.leaves_out(key, pinned)
        if (
            remembered in options
            and (just_made or from_elsewhere)
            and st.session_state.get(key) != remembered
        ):
            st.session_state[key] = remembered
        if key in SIDES:
            chosen, _ = keep_found(key, {spell(option): option for option in options}.get, default, spell)
            if chosen is None:
                address.refuse(key, "Compare other subgroups")
        else:
            chosen = keep(key, options, default, spell, pinned=pinned)
        self.choices[key] = chosen
        return chosen

    def choose(
        self,
        label: str,
        key: str,
        options: dict[str, str],
        default: str,
        help: str | None = None,
        *,
        spell: Callable[[str], str] = opaque,
        pinned: bool = False,
    ) -> str:
        """A drop-down list for such a choice. `options` maps each choice to the text shown."""
        self.hold(key, list(options), default, spell, pinned)
        return st.selectbox(
            label,
            list(options),
            format_func=lambda option: options[option],
            key=key,
            help=help,
            on_change=self.changed,
            args=(key,),
        )

    def changed(self, key: str) -> None:
        """The callback of a widget whose choice is held."""
        self.set(key, st.session_state[key])


def selections(cohort: Cohort) -> Selections:
    return st.session_state.setdefault(f"selections-{cohort.fingerprint}", Selections())
