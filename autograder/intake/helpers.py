"""The student's other modules, under the names by which the graded file would import them."""

from autograder.intake import names
from autograder.intake.sources import File
from autograder.submission import Source


def helpers_of(main: File, files: list[File], module: str) -> dict[str, Source]:
    home = names.folders(main.path)

    def precedence(file: File) -> tuple[int, int, bool, tuple[int, str]]:
        # Running the graded notebook would overwrite a file on disk; running another one is not assumed.
        origin = 1 if not file.written_by else 0 if file.written_by in (main.path, main.written_by) else 2
        renamed = names.stem(file.path) != names.import_name(file.path)
        return -_shared(home, file), origin, renamed, names.nearest_first(file.path)

    found: dict[str, File] = {}
    modules = (
        file for file in files if file is not main and not file.is_notebook and names.is_code(file.path)
    )
    for file in sorted(modules, key=precedence):
        # A file outside the graded file's folder is named from the nearest folder that holds both.
        package, title = names.folders(file.path)[_shared(home, file) :], names.import_name(file.path)
        for spelling in [title, module] if title.lower() == module.lower() else [title]:
            parts = package if spelling == "__init__" else [*package, spelling]
            if parts and all(part.isidentifier() for part in parts):
                found.setdefault(".".join(parts), file)
    return {name: file.source._replace(name=_helper_name(name, file)) for name, file in found.items()}


def _helper_name(dotted: str, file: File) -> str:
    """With its package's folders, since every package has an `__init__.py`."""
    depth = dotted.count(".") + (names.stem(file.path) == "__init__")
    if file.written_by or not depth:
        return file.source.name
    return "/".join([*names.folders(file.path)[-depth:], file.source.name])


def _shared(home: list[str], file: File) -> int:
    """How many leading folders the file has in common with `home`."""
    same = [mine == theirs for mine, theirs in zip(home, names.folders(file.path), strict=False)]
    return [*same, False].index(False)
