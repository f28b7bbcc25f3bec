from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from autograder.key.model import Key


@click.command("list")
def command() -> None:
    """List the assignments and their tasks."""
    from autograder.authoring.cache import quickest_key
    from autograder.authoring.locate import all_assignments

    for folder in all_assignments():
        key, _ = quickest_key(folder)
        files = ", ".join(_files_handed_in(key))
        click.secho(f"{key.name}: {key.title} ({files}, {key.points:g} points)", bold=True)
        width = max(map(len, key.task_points), default=0)
        remarks = {task.name: " extra credit" for task in key.tasks if task.extra_credit}
        remarks |= {question.name: " marked by staff" for question in key.questions}
        for name, points in key.task_points.items():
            click.echo(f"  {name:{width}}  {points:3g}{remarks.get(name, '')}")


def _files_handed_in(key: "Key") -> list[str]:
    if key.has_only_questions:
        return [f"{key.module}.ipynb"]
    code = key.suite.student_files if key.suite else key.student_files
    if not code and key.target_names:
        code = (f"{key.module}.py",)
    return [*code, *key.expected.answer_files]
