"""Keeps compiled templates between runs. Compiling them would be a fifth of a run's start-up."""

import contextlib

import jinja2
from jinja2.bccache import Bucket

from autograder.files import cache_folder, write_to_cache


class TemplateCache(jinja2.BytecodeCache):
    def __init__(self, settings: str) -> None:
        """`settings` is any text that changes with the environment's settings, which are compiled in."""
        self._settings = settings

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(source + jinja2.__version__ + self._settings)

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            bucket.bytecode_from_string((cache_folder() / f"page-{bucket.key}").read_bytes())

    def dump_bytecode(self, bucket: Bucket) -> None:
        write_to_cache(f"page-{bucket.key}", bucket.bytecode_to_string())
