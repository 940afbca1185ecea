"""Messages, bags and videos in; Frames out."""
