"""From files to grids, and from many files to their reports and an index."""

REPORT_FORMATS = ("xlsx", "html", "md", "json", "docx", "tex", "csv")
REPORT_STEM_SUFFIX = ".report"
OUTDATED_STEM_SUFFIX = ".report-outdated"
