"""Four models that learn objects without labels. docs/slot-models.md gives their departures."""
