"""The code that runs beside student code. The grader trusts nothing that it reports."""

# The name of every stand-in's type, by which an error shows that one was not enough.
STAND_IN = "stand-in"
