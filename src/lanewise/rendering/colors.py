"""The colours of all pictures."""

GROUND, GRID, VERGE, PARAPET = "#dde6d3", "#d0dac5", "#c4ccba", "#9aa0a3"
ASPHALT, PAINT, ZEBRA, FAINT_PAINT = "#474d57", "#eef0f2", "#c3c8cf", "#959ca7"
GOAL, GOAL_LABEL, PLAN, RECORDED = "#3f8f68", "#7fd6a8", "#ffd45e", "#6d93bd"
EGO, TRAFFIC, PARKED, CRASHED = "#ff9f1c", "#9fc2e6", "#b5aea2", "#e5484d"
LORRY, BUS, CARGO, GLASS = "#5cc4b8", "#a995f2", "#e4ecec", "#222b38"
MOTORCYCLE, BICYCLE, PEDESTRIAN, SKIN = "#2fb6ff", "#c8f04a", "#ff4fd0", "#ffe3c8"
PAVEMENT, HOUSING, SIGN_RED = "#c9cbc6", "#171b22", "#cf2630"
LIGHTS = {"red": "#ff3b3b", "yellow": "#ffdf1f", "green": "#2bf08c", "off": "#7d8590"}
PAPER, INK, FAINT_INK, POINTER, SUCCESS = "#ffffff", "#2b3440", "#75816f", "#b08968", "#1d7a4c"

# Those that may be in only a few frames of a video.
PASSING = (
    *(TRAFFIC, PARKED, LORRY, BUS, CARGO, MOTORCYCLE, BICYCLE, PEDESTRIAN, SKIN, CRASHED),
    *(GOAL, PLAN, PARAPET, ZEBRA, HOUSING, SIGN_RED, PAPER, *LIGHTS.values()),
)
