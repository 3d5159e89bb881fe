"""Nightly tracking. History only names suspects: an alert takes a fresh, paired measurement."""
