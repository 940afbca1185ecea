"""What is in a room, how things relate, and what kind of room it is."""

import os

# A robot must not call out. Both libraries read these when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
