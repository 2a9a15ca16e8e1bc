"""The access check, for everything that a browser can set off.

Fragments, dialogs and callbacks run without their page, and so without its check. They get their own from here.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec
from urllib.parse import urlsplit

import streamlit as st

from drift.errors import InputError
from tee4ehr.ui.common.signing_out import sign_out
from tee4ehr.ui.common.text import literal
from tee4ehr.workspace.access import LOOPBACK, SignInNeeded, Visitor

PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip")
Arguments = ParamSpec("Arguments")
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def visitor() -> Visitor:
    return visitor_with(st.context.headers, st.user.to_dict())


def visitor_with(headers: Mapping[str, str], claims: Mapping[str, Any]) -> Visitor:
    return Visitor(tuple(st.get_option("secrets.files")), is_local(headers), claims)


def is_local(headers: Mapping[str, str]) -> bool:
    return (
        st.get_option("server.address") in LOOPBACK
        and urlsplit(f"//{headers.get('Host', 'localhost')}").hostname in LOOPBACK
        and not any(name in headers for name in PROXY_HEADERS)
    )


def admitted_user() -> str | None:
    """Who is signed in, or None where no sign-in applies. For anyone else the page ends here."""
    try:
        return visitor().admit()
    except InputError as error:
        if not st.user.get("is_logged_in"):
            st.session_state.clear()  # what the tab held when its user signed out elsewhere
        with st.container(horizontal_alignment="center"), st.container(width=460):
            st.space("large")
            st.title("TEE4EHR", anchor=False)
            if isinstance(error, SignInNeeded):
                st.markdown(literal(error))
                st.button("Sign in", type="primary", on_click=st.login)
            else:
                st.error(literal(error))
                if st.user.get("is_logged_in"):
                    st.button("Sign out", on_click=_sign_out)
        st.stop()


def guarded(work: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """For a callback that changes the workspace. Whoever has lost access gets the page's refusal instead."""

    @wraps(work)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        try:
            visitor().admit()
        except InputError:
            st.rerun()
        work(*args, **kwargs)

    return checked


def fragment(run_every: float | None = None) -> Decorator:
    return lambda body: st.fragment(guarded(body), run_every=run_every)


def dialog(title: str, **options: Any) -> Decorator:
    return lambda body: st.dialog(title, **options)(guarded(body))


def account(user: str) -> None:
    with st.container(gap=None):
        _still_signed_in(user)
        # Outside the fragment, whose check would rerun the page before the browser has dropped its cookie.
        st.button("Sign out", type="tertiary", icon=":material/logout:", on_click=_sign_out)


def _sign_out() -> None:
    claims = st.user.to_dict()
    st.logout()
    sign_out(claims)


@fragment(run_every=30)
def _still_signed_in(user: str) -> None:
    """It runs by itself, so a page that was left open goes blank when its user's access ends."""
    st.caption(literal(user))
