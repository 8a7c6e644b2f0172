"""Colours from Okabe and Ito's set, which colour-blind readers can tell apart."""

WATER = "#eaf3f8"
BARRIER = "#3b3b3b"
BRIDGE = "#d55e00"
EXTRA_BRIDGE = "#5d3a9b"
BAR = "#0072b2"
SHEET = "#e8dfc8"
CUT_OUT = "#22303c"
FAULT = "#ff1f4b"
UNUSED = "#f0f0f0"
NETWORKS = ("#009e73", "#0072b2", "#cc79a7", "#f0e442", "#56b4e9", "#e69f00")
CLASSES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#777777")
NETWORKS_ON_TERMINALS = (36, 32, 175, 227, 117, 178)
BRIDGE_ON_TERMINALS = 202
EXTRA_BRIDGE_ON_TERMINALS = 99
BARRIER_ON_TERMINALS = 244

# These lie under a map's own colours, so they are pale.
BACKDROP = ("#fbfaf7", "#7d7871")
COVER = (
    *("#f1ede2", "#d9d3c3", "#dfe6ea", "#c4cdd3", "#ebe0dd", "#d3c3c0", "#ececec", "#d8cfc0"),
    *("#e6e2eb", "#cbc5d4", "#f6f6f6", "#bdbdbd", "#efe6cf", "#b7b0a3", "#d3dae8", "#aab0bd"),
)
PATCHES = ("#cfe8b0", "#5fb97a", "#12808a", "#1c2f7c")  # From the least important to the most.
OUTSIDE = "#c2c2c2"
HABITAT = "#b5d6b2"
LOST = "#cc79a7"
CHANGES = ("#8c2d04", "#f0963c", "#dcdcdc", "#6baed6", "#08468c")  # From a loss to a gain.
GAINS = ("#fdc46b", "#e8600c", "#6b1500")
