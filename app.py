"""Home."""

from tee4ehr.ui.shell import start_page

page = start_page("Home")
