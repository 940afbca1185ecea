"""Counts the messages that DDS knows to have been lost on the way."""

from __future__ import annotations

from typing import Any

from rclpy.subscription import SubscriptionEventCallbacks  # its own module differs by distribution


class Losses:
    def __init__(self) -> None:
        self.count = 0

    def callbacks(self) -> SubscriptionEventCallbacks:
        """For `create_subscription`."""
        return SubscriptionEventCallbacks(message_lost=self._add)

    def _add(self, event: Any) -> None:
        self.count += event.total_count_change
