"""Values to and from messages."""
