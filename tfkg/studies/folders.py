"""Where studies keep their work, so that the same command goes on where it stopped."""

import hashlib
import json
import re
from pathlib import Path


def fingerprint(plan: object) -> str:
    return hashlib.sha256(json.dumps(plan, sort_keys=True).encode()).hexdigest()[:10]


def folder_for(parent: Path, name: str, plan: object) -> Path:
    safe = re.sub(r"[^\w.-]+", "_", name)
    return parent / f"{safe}-{fingerprint(plan)}"
