"""Asks a running ocl_ros which room this is, and where the nearest cup is."""

import rclpy

from ocl_ros.srv import Ask

rclpy.init()
node = rclpy.create_node("nearest_cup")
client = node.create_client(Ask, "/ocl/ask")
if not client.wait_for_service(timeout_sec=30):
    raise SystemExit("ocl_ros is not running")

for question in ("what room is this?", "where is the nearest cup?"):
    future = client.call_async(Ask.Request(question=question))
    rclpy.spin_until_future_complete(node, future)
    answer = future.result()
    print(question, answer.message)
    if answer.poses:  # a goal for navigation, in answer.header.frame_id
        place = answer.poses[0].position
        print(f"go to x={place.x:.2f} y={place.y:.2f} in {answer.header.frame_id}")
