# The suite in there is graded by our tests, and is not one of them.
collect_ignore = ["released"]
