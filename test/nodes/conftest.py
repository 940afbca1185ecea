import shutil
import time
from collections import defaultdict

import pytest

rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not installed: the nodes are NOT tested")


class Client:
    """A user's node."""

    def __init__(self):
        self.node, self.heard = rclpy.create_node("user"), defaultdict(list)

    def listen(self, kind, topic, qos=100):
        self.node.create_subscription(kind, topic, self.heard[topic].append, qos)

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, (
                f"heard { {k: len(v) for k, v in self.heard.items()} }"
            )
            rclpy.spin_once(self.node, timeout_sec=0.05)
        return result

    def call(self, kind, name, /, **fields):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()


@pytest.fixture(autouse=True)
def _no_saved_maps(home):
    """Or a test's nodes would go on with the map of the test before."""
    shutil.rmtree(home / "scenes", ignore_errors=True)


@pytest.fixture
def client(model):
    rclpy.init()
    user = Client()
    yield user
    user.node.destroy_node()
    rclpy.shutdown()
