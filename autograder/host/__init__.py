"""The code that runs beside student code. The grader trusts nothing that it reports."""
