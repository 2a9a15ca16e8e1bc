"""`python -m tee4ehr` is the `tee4ehr` command."""

from tee4ehr.cli import main

if __name__ == "__main__":
    main()
