"""Finds the line at fault in a wrong function, by trying small edits of it on public cases."""
