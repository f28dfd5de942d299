"""What the engines are given, as readable JSON."""

import json
from importlib.resources import files
from typing import Any


def load(name: str) -> dict[str, Any]:
    template: dict[str, Any] = json.loads(files(__name__).joinpath(f"{name}.json").read_bytes())
    return template
