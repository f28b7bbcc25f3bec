"""What can be checked of a unittest suite, which has no cases or mistakes to look into."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from autograder.authoring.handed_out import read_source
from autograder.authoring.markers import skeleton_of, solution_blocks
from autograder.grading import grade
from autograder.intake.find import read_upload
from autograder.key.model import Key
from autograder.key.policies import counted
from autograder.key.suite import Suite
from autograder.report.model import Result
from autograder.sandbox.sandboxes import Sandbox
from autograder.submission import Ungradable
from autograder.suites.sources import module_files
from autograder.verify.model import Section


def check_suite(key: Key, suite: Suite, folder: Path, sandbox: Sandbox) -> Section:
    tests = counted(sum(not test.leaderboard for test in suite.tests), "test")
    present = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    files = module_files(name for name in present if not name.startswith((".", "alternatives/")))
    sources = {module: read_source(folder / files[module]) for module in suite.modules if module in files}
    if missing := [f"{module}.py" for module in suite.modules if module not in sources]:
        advice = f"They were not run. Add your solution as {' and '.join(missing)} to see that it passes."
        return Section("suite", f"loads, with {tests}", advice=[advice])

    def results(texts: Mapping[str, str]) -> list[Result]:
        upload = {f"{module.replace('.', '/')}.py": text.encode() for module, text in texts.items()}
        submission = read_upload(upload, key.module, key.names)
        # A report or another file that the suite requires counts as handed in if the folder has it.
        submission = replace(submission, files=(*submission.files, *present))
        return list(grade(replace(key, tasks=()), submission, sandbox).results)

    try:
        problems = [
            f"The solution fails the test {result.check}\n{result.message}\n{result.example}".strip()
            for result in results(sources)
            if not result.passed or result.score < result.max_score
        ]
    except Ungradable as problem:
        return Section("suite", "", [f"The solution cannot be graded. {problem}"])
    if not any(solution_blocks(text, files[module]) for module, text in sources.items()):
        advice = "The solution has no markers, so there is no skeleton to try."
        return Section("suite", f"the solution passes {tests}", problems, [advice])
    skeletons = {module: skeleton_of(text, files[module]) for module, text in sources.items()}
    problems += [
        f"The skeleton earns {result.score:g} of {result.max_score:g} points for the test {result.check}"
        for result in results(skeletons)
        if result.score > 0
    ]
    return Section("suite", f"the solution passes {tests}, and its skeleton earns 0", problems)
