"""Builds the signature of an operator from its entry in the table."""

from inspect import Parameter, Signature
from typing import Any, TypeAlias

Entry: TypeAlias = tuple[str, str | None, str, tuple[Any] | None, bool]
"""A parameter's name, alias, annotation, default if it has one, and whether it is variadic."""


def build(entries: list[Entry], returns: str) -> Signature:
    parameters, aliases = [], []
    is_keyword_only = False
    for name, alias, hint, default, is_variadic in entries:
        value = default[0] if default else Parameter.empty
        if is_variadic:
            parameters.append(Parameter(name, Parameter.VAR_POSITIONAL, annotation="Any"))
            is_keyword_only = True
            continue
        kind = Parameter.KEYWORD_ONLY if is_keyword_only else Parameter.POSITIONAL_OR_KEYWORD
        parameters.append(Parameter(name, kind, default=value, annotation=hint))
        if alias and default:
            aliases.append(Parameter(alias, Parameter.KEYWORD_ONLY, default=value, annotation=hint))
    return Signature(parameters + aliases, return_annotation=returns)
