"""The colours of all pictures."""

GROUND, GRID, VERGE, PARAPET = "#dde6d3", "#d0dac5", "#c4ccba", "#9aa0a3"
ASPHALT, PAINT, FAINT_PAINT = "#474d57", "#eef0f2", "#959ca7"
GOAL, GOAL_LABEL, PLAN, RECORDED = "#3f8f68", "#7fd6a8", "#ffd45e", "#6d93bd"
EGO, TRAFFIC, PARKED, CRASHED = "#ff9f1c", "#9fc2e6", "#b5aea2", "#e5484d"
LORRY, VULNERABLE, GLASS = "#7fd1c7", "#e07be0", "#222b38"
PAPER, INK, FAINT_INK, POINTER, SUCCESS = "#ffffff", "#2b3440", "#75816f", "#b08968", "#1d7a4c"

# Those that may be in only a few frames of a video.
PASSING = (TRAFFIC, PARKED, LORRY, VULNERABLE, CRASHED, GOAL, PLAN, PARAPET)
