"""A notebook's commands on its own files, folder and environment leave what they leave in a real kernel."""

import json
import os

import pytest

from autograder.grading import grade
from autograder.intake.find import read_submission
from autograder.sandbox.sandboxes import Sandbox
from tests.differential.programs import TASKS, Program
from tests.differential.test_surroundings import program_of

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a shell")

COMMANDS = r"""
    import glob, json, os
    os.mkdir("top")
    seen, name, n = [], "my notes", 2
    %cd top
    ---
    !mkdir -p out/deep '{name}' && touch out/a.txt out/.hidden "$name/b.txt"
    %mkdir other
    !echo "a;b  c" > one.csv; echo 'x > y' >> one.csv  # a comment
    !echo -n 3,4>>one.csv
    !cat one.csv out/a.txt one.csv > two.csv
    !head -n {n} two.csv > head.csv
    !tail -n +2 two.csv | head -1 > middle.csv
    !tail -2 < two.csv > tail.csv 2>/dev/null
    !cp *.csv out && mv out/head.csv out/deep/first.csv
    !cp -r out copied
    !cd copied && rm *.csv && rm -rf deep
    !rm missing.txt other; rm -f middle.csv
    !cat missing.txt && touch never || touch instead
    !mkdir empty && rmdir empty
    ---
    mkdir bare
    ---
    %%bash
    # A script.
    mkdir made
    echo {n} > made/file
    ---
    %cd missing
    %cd $name
    seen += os.listdir()
    %cd -
    %pushd out
    seen += sorted(os.listdir())
    %popd
    def go():
        %cd -q out
        %env INSIDE=yes
    go()
    ---
    cd ..
    ---
    %env A=1 2
    %set_env B {n}
    %env C = 'c'
    d = %env B
    seen += [d, *map(os.getenv, ["A", "C", "INSIDE"])]
    seen += [os.system("mkdir -p by/python && echo 1 > by/python/one"), os.system("cat missing") != 0]
    absent = !no-such-program --version
    seen += ["not found" in absent.n]
    ---
    listed = !ls
    tables = !ls out/*.csv
    count = !cat two.csv | wc -l
    found = !ls out | grep -v csv
    here = !pwd
    first, second = !head -2 one.csv
    def inside(folder):
        names = !ls {folder}
        return names.s
    seen += [sorted(listed), tables.n, int(count[0]), found, os.path.basename(here[0]), first, second, inside("out/deep")]
    seen += [listed.grep("CSV")]
    seen += [[path, os.path.isdir(path) or open(path).read()] for path in sorted(glob.glob("**", recursive=True))]
    %cd ..
    ---
"""


def test_commands_leave_what_a_shell_does(kernel, assert_grade, tmp_path):
    record = tmp_path / "seen.json"
    kernel(
        program_of(
            COMMANDS + f"    open({str(record)!r}, 'w', 1).write(json.dumps(seen) + '\\n')", "notebook"
        )
    )
    expected = json.loads(record.read_text())
    task = f"    def spread(x):\n        assert seen == {expected!r}, seen\n        return x.var()"
    assert "!" not in "".join(assert_grade(program_of(COMMANDS + task, "notebook")).notes)


def test_data_that_is_removed_and_fetched_again_is_kept(assert_grade):
    source = """
        !rm -rf kit
        !fetch-the-data kit
        globals()["ONE"] = int(open("kit/one.txt").read())
        def spread(x): return eval("ONE") * x.var()
    """
    assert_grade(program_of(source, "notebook"))


def test_a_command_that_is_not_known_empties_no_file(assert_grade):
    source = """
        !cat kit/one.py | sed s/a/b/ > kit/one.txt
        !head missing.csv > kit/one.txt
        !touch done
        def spread(x): return open("done").close() or x.var() * np.loadtxt("kit/one.txt")
    """
    assert_grade(program_of(source, "notebook"))


def test_no_command_reaches_outside_an_unconfined_host(toy_key, write, tmp_path):

    kept = tmp_path / "kept.txt"
    kept.write_text("kept")
    cells = [f"path = {str(kept)!r}", "!echo no > {path}\n!mv {path} here\n!rm -rf {path}\n!touch {path}.new"]
    program = Program("outside", "notebook", [*cells, *(f"def {task}(*_): return 0" for task in TASKS)])
    with Sandbox(trust=True) as unconfined:
        grade(toy_key, read_submission(write(program), toy_key.module, toy_key.names), unconfined)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept.txt": "kept"}
