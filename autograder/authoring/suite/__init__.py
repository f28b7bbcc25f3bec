"""From a folder that holds a gradescope-utils or pytest suite to that suite in a Key."""
