"""What a function's signature says of the arguments that it takes."""

from collections.abc import Iterable
from inspect import Parameter, Signature
from typing import Any


def positional_names(parameters: Iterable[Parameter]) -> list[str]:
    kinds = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD
    return [parameter.name for parameter in parameters if parameter.kind in kinds]


def keyword_only_names(parameters: Iterable[Parameter]) -> list[str]:
    return [parameter.name for parameter in parameters if parameter.kind is Parameter.KEYWORD_ONLY]


def has_star_args(parameters: Iterable[Parameter]) -> bool:
    return any(parameter.kind is Parameter.VAR_POSITIONAL for parameter in parameters)


def plain_defaults(signature: Signature) -> dict[str, Any]:
    """Return the default values that are numbers, text or None, by their parameters' names."""
    defaults = {name: parameter.default for name, parameter in signature.parameters.items()}
    return {name: value for name, value in defaults.items() if isinstance(value, int | float | str | None)}
