"""The spreadsheets that staff bring and take away."""
