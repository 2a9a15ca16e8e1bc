"""What changed, when and in what shape, under one guarantee against false alarms."""
