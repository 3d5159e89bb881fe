"""What users see: the live display, tables, plots and pages."""
