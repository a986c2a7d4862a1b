"""One training on two workers of this machine: python -m benchmarks.workers MODEL [OPTION]..."""

import json
import os
import socket
import subprocess
import sys
import tempfile

from benchmarks.timing import TFKG


def free_cluster() -> dict[str, list[str]]:
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]}


def environment(cluster: dict[str, list[str]], index: int) -> dict[str, str]:
    config = {"cluster": cluster, "task": {"type": "worker", "index": index}}
    return {**os.environ, "TF_CONFIG": json.dumps(config)}


def main(*arguments: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command, cluster = [*TFKG, "train", *arguments, "--out", folder], free_cluster()
        workers = [subprocess.Popen(command, env=environment(cluster, n)) for n in range(2)]
        sys.exit(max(abs(worker.wait()) for worker in workers))


if __name__ == "__main__":
    main(*sys.argv[1:])
