"""One self-contained web page about a finished job."""

from shotgun_dist.report.page import write_report

__all__ = ["write_report"]
