"""What lies where in a class's folder."""

# One folder for each student, with these files.
STUDENTS = "students"
RESULTS = "results.json"
FEEDBACK = "feedback.html"
SUBMISSION = "submission.html"

GRADES = "grades.csv"
GRADEBOOK = "gradebook.csv"
PROBLEMS = "problems.csv"
CHANGES = "changes.csv"
REPORT = "report.html"
SIMILARITY = ("similarity.csv", "similarity.html")
FEEDBACK_ZIP = "feedback.zip"
# What every run writes anew about the whole class, and staff may edit.
CLASS_FILES = (GRADES, GRADEBOOK, PROBLEMS, REPORT, *SIMILARITY)

EARLIER_FEEDBACK = "feedback-before-upgrade"
STATE = "state"
# These two are in STATE.
VERSION_FILE = "class.json"
LOCK = "lock"


def student_file(folder: str, name: str) -> str:
    """Return the path of a student's file, from the class's folder."""
    return f"{STUDENTS}/{folder}/{name}"
