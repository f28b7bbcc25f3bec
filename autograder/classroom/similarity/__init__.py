"""Which students' work is alike. It is evidence for staff to read, and no grade depends on it."""
