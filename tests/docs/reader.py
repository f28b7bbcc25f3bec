"""Follows a page of the manual as a reader would.

| Block | What is done with it |
|---|---|
| `sh` | Each line is run, and must succeed. |
| `console` | Each `$` line is run, and must print what follows it, where `...` stands for any text. |
| any other | The sentence before it names a file. "Save" writes the block there, "Add" appends it, and otherwise the file must hold it. |

With REWRITE_DOCS=1, output that differs is replaced in the page.
"""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support import ROOT, write_files

# `new` draws a secret seed. A fixed one makes the numbers in the pages repeat.
LAUNCHER = f"""\
#!{sys.executable}
import random, secrets
from autograder.__main__ import main

if __name__ == "__main__":
    secrets.randbits = random.Random(1).getrandbits
    main()
"""
BLOCK = re.compile(r"^(`{3,})(\w*)\n(.*?)^\1$", re.DOTALL | re.MULTILINE)
COMMAND_AND_OUTPUT = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
SERVING = "Ctrl-C stops"


class Block(NamedTuple):
    language: str
    text: str
    introduction: str


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    blocks = []
    for match in BLOCK.finditer(text):
        last_sentence = re.split(r"\.\s|\n\n", text[: match.start()].rstrip())[-1]
        blocks.append(Block(language=match[2], text=match[3], introduction=last_sentence))
    return blocks


def is_shown(printed, shown):
    pattern = re.escape(shown).replace(re.escape("...\n"), ".*").replace(re.escape("..."), ".*")
    return re.fullmatch(pattern, printed, re.DOTALL) is not None


class Reader:
    """Starts in a folder that has the examples, as a clone does."""

    def __init__(self, page, home):
        self.page = page
        self.home = home
        self.folder = home / "clone"
        self.folder.mkdir()
        (self.folder / "examples").symlink_to(ROOT / "examples")
        write_files(home, {"bin/autograder": LAUNCHER})
        (home / "bin/autograder").chmod(0o755)
        path = os.pathsep.join([str(home / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT), "LC_ALL": "C.UTF-8"}

    def follow(self, blocks):
        for block in blocks:
            if block.language == "sh":
                self.run_script(block.text)
            elif block.language == "console":
                self.run_session(block.text)
            else:
                self.use_file(block)

    def run_script(self, script):
        for command in script.splitlines():
            status, printed = self.run(command)
            assert status == 0, f"{command}\n{printed}"

    def run_session(self, session):
        assert session.startswith("$ "), session
        for command, shown in COMMAND_AND_OUTPUT.findall(session):
            status, printed = self.run(command)
            shows_unfinished_work = "✗" in shown or "○" in shown
            assert status == 0 or shows_unfinished_work, f"{command}\n{printed}"
            if is_shown(printed, shown):
                continue
            assert os.environ.get("REWRITE_DOCS"), f"{command}\n{printed}\nSet REWRITE_DOCS=1 to show this."
            updated = session.replace(f"$ {command}\n{shown}", f"$ {command}\n{printed}", 1)
            text = self.page.read_text(encoding="utf-8")
            self.page.write_text(text.replace(session, updated, 1), encoding="utf-8")
            session = updated

    def use_file(self, block):
        names = re.findall(r"`([\w/]+\.\w+)`", block.introduction)
        assert names, f"No file is named before this block:\n{block.text}"
        file = self.folder / names[-1]
        if block.introduction.startswith("Save"):
            file.write_text(block.text, encoding="utf-8")
        elif block.introduction.startswith("Add"):
            file.write_text(f"{file.read_text(encoding='utf-8')}\n\n{block.text}", encoding="utf-8")
        else:
            assert block.text in file.read_text(encoding="utf-8"), f"{names[-1]} lacks:\n{block.text}"

    def run(self, command):
        """Return the command's exit status and output. A site is stopped once it is up."""
        last_folder = self.home / "last-folder"
        script = f"trap 'pwd > \"{last_folder}\"' EXIT\n{command}"
        if command.startswith("autograder mark"):
            script = f"exec {command}"
        with subprocess.Popen(
            ["bash", "-c", script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as process:
            printed = ""
            for line in process.stdout:
                printed += line
                if SERVING in line:
                    process.send_signal(signal.SIGKILL)
                    return 0, printed
        self.folder = Path(last_folder.read_text(encoding="utf-8").strip())
        return process.returncode, printed
