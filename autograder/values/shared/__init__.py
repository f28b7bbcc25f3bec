"""What both ends of a suite's calls do alike, so that two processes feel like one."""
