"""Plain English about a scene: words, then a question, then the things that it describes."""
