"""The programs that a benchmark starts."""

from __future__ import annotations

import os
import sys


def ocl(*arguments: object) -> list[str]:
    """The command line that runs `ocl` in this Python."""
    return [sys.executable, "-m", "ocl_ros.cli.main", *map(str, arguments)]


def use_own_domain() -> None:
    """For this process and those that it starts, so that they do not meet the user's nodes."""
    os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)
