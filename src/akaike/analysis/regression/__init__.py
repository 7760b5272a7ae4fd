"""What follows from ranked regressions: term searches, relativities and predictions."""
