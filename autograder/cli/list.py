import click


@click.command("list")
def command() -> None:
    """List the assignments and their tasks."""
    from autograder.authoring.cache import cached_key
    from autograder.authoring.locate import all_assignments

    for folder in all_assignments():
        key = cached_key(folder)
        modules = key.suite.modules if key.suite else [key.module]
        code = key.student_files or [f"{module}.py" for module in modules]
        files = ", ".join([*code, *key.expected.answer_files])
        click.secho(f"{key.name}: {key.title} ({files}, {key.points:g} points)", bold=True)
        width = max(map(len, key.task_points), default=0)
        extra = {task.name for task in key.tasks if task.extra_credit}
        for name, points in key.task_points.items():
            click.echo(f"  {name:{width}}  {points:3g}{' extra credit' * (name in extra)}")
