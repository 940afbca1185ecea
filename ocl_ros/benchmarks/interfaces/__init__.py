"""Each command, Python call, topic and service, timed on a small input and on a large one."""
