"""Similar patients, lab-ordering dynamics and drift for hospital records."""
