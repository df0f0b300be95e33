"""A report for someone who does not use the app. It quotes no prompt text unless that is asked for."""

from workbench.report.team_report.as_html import as_html
from workbench.report.team_report.as_markdown import as_markdown
from workbench.report.team_report.content import SIGNATURE, TeamReport
from workbench.report.team_report.of_layouts import ReviewedPrompt, layouts_report
from workbench.report.team_report.of_log import log_report

__all__ = ["SIGNATURE", "ReviewedPrompt", "TeamReport", "as_html", "as_markdown", "layouts_report", "log_report"]
