"""What stored results come to, side by side and over time. Nothing here measures or prints."""
