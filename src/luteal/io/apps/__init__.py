"""What trackers and wearables export: a module each, recognised by content."""
