"""The history shapes that several scenarios use."""

from benchmarks.generators.history import HistoryShape

SMALL = HistoryShape(500, calls_per_session=50, day_count=7, branch_count=5)
HEAVY = HistoryShape(265_000)
TENFOLD = HistoryShape(2_650_000, text_scale=0.02, day_count=700)
SHORT = HistoryShape(265_000, text_scale=0.02)
MANY_FILES = HistoryShape(70_000, calls_per_session=2.5, has_subagents=False)
