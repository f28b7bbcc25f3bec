from autograder.gradescope.preview import student_view
from autograder.report.model import Report, Result
from autograder.report.results import to_results


def test_a_suites_tests_keep_their_names_and_visibility():
    checks = [
        Result("TestSum", f"Sum is {shown}", shown != "visible", 1, 2, "wrong", visibility=shown)
        for shown in ("visible", "after_due_date", "hidden")
    ]
    results = to_results(Report("Sums", tuple(checks), ("sums.py",)))
    assert [test["name"] for test in results["tests"]] == [check.check for check in checks]
    assert results["output"] == "Graded sums.py.\nPublic checks: 1/2 points. Hidden checks are worth 4 more."
    before, after = (student_view(results, published) for published in (False, True))
    assert (before.count("Sum is"), after.count("Sum is")) == (1, 2)
    assert "Score: not shown" in after


def test_numbers_sort_alike_as_text_and_as_numbers():
    checks = [
        Result(f"f{task}", f"c{check}", False, 1, 1, "passed") for task in range(11) for check in range(11)
    ]
    numbers = [test["number"] for test in to_results(Report("Many", tuple(checks), ("many.py",)))["tests"]]
    assert numbers == sorted(set(numbers)) == sorted(numbers, key=float)


def test_students_are_told_when_they_will_see_hidden_tests():
    def announced(*visibilities):
        checks = tuple(Result("T", shown, True, 1, 2, "wrong", visibility=shown) for shown in visibilities)
        return to_results(Report("Sums", checks, ("sums.py",)))["output"]

    assert announced("after_due_date").endswith("appear after the due date.")
    assert announced("after_published").endswith("appear when grades are published.")
    assert "Some appear after the due date, and the rest when" in announced(
        "after_due_date", "after_published"
    )
