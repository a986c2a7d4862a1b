"""Where studies keep their work, so that the same command goes on where it stopped."""

import hashlib
import json
from pathlib import Path

from tfkg.files import safe_name


def fingerprint(plan: object) -> str:
    return hashlib.sha256(json.dumps(plan, sort_keys=True).encode()).hexdigest()[:10]


def folder_for(parent: Path, name: str, plan: object) -> Path:
    return parent / f"{safe_name(name)}-{fingerprint(plan)}"
