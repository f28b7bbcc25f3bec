import click


@click.command("list")
def command() -> None:
    """List the assignments and their tasks."""
    from autograder.authoring.cache import cached_key
    from autograder.authoring.locate import all_assignments

    for folder in all_assignments():
        key = cached_key(folder)
        code = key.suite.student_files if key.suite else key.student_files or [f"{key.module}.py"]
        files = ", ".join([*code, *key.expected.answer_files])
        click.secho(f"{key.name}: {key.title} ({files}, {key.points:g} points)", bold=True)
        width = max(map(len, key.task_points), default=0)
        remarks = {task.name: " extra credit" for task in key.tasks if task.extra_credit}
        remarks |= {question.name: " marked by staff" for question in key.questions}
        for name, points in key.task_points.items():
            click.echo(f"  {name:{width}}  {points:3g}{remarks.get(name, '')}")
