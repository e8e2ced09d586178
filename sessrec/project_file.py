"""Writes a workspace's dbt_project.yml from the shipped one, keeping its comments."""

import json
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import yaml

from sessrec.errors import SessrecError
from sessrec.workspace import TEMPLATE

_TEXT = (TEMPLATE / "dbt_project.yml").read_text(encoding="utf-8")
_HEAD = _TEXT[: _TEXT.index("  logs:\n")]
DEFAULTS: dict[str, Any] = yaml.safe_load(_HEAD)["vars"]


def read_settings(settings: Mapping[str, object]) -> dict[str, Any]:
    """Text from the command line, as the type that each setting's default has."""
    typed = {}
    for name, value in settings.items():
        if name not in DEFAULTS:
            raise SessrecError(f"There is no setting {name}. Choose from: {', '.join(DEFAULTS)}")
        default = DEFAULTS[name]
        if isinstance(value, str) and isinstance(default, list):
            value = [part.strip(" \"'") for part in value.strip("[]").split(",") if part]
        elif isinstance(value, str) and isinstance(default, bool):
            value = value.lower() in ("true", "yes", "1")
        elif isinstance(value, str) and isinstance(default, int | float):
            if not re.fullmatch(r"\d*\.?\d+", value):
                raise SessrecError(f"{name} cannot be {value}. Give a number, such as {default}.")
            value = float(value) if "." in value else int(value)
        typed[name] = value
    return typed


def render(settings: Mapping[str, Any], mapping: Mapping[str, Any]) -> str:
    lines = []
    for line in _HEAD.splitlines(keepends=True):
        name = line.strip().partition(":")[0]
        lines.append(f"  {name}: {json.dumps(settings[name])}\n" if name in settings else line)
    body = yaml.safe_dump(dict(mapping), sort_keys=False, default_flow_style=None, allow_unicode=True, width=116)
    return "".join(lines) + textwrap.indent(body, "  ")
