"""Marking by hand: the marks, their store, and the site where staff give them."""
