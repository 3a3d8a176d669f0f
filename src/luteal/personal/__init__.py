"""What one person's page says. `report` draws it."""
