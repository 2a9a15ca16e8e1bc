"""What is stored on disk, and background jobs."""

from tee4ehr.workspace.store import Workspace, content_key

__all__ = ["Workspace", "content_key"]
