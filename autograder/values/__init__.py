"""How values cross between processes and into keys. Both the grader and its hosts run this code."""
