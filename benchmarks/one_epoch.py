"""The peak memory of one epoch and one validation. Test is not scored.

python -m benchmarks.one_epoch DATA MODEL [KEY=VALUE]...
"""

import resource
import sys

import tfkg
from tfkg.console import silenced
from tfkg.models import model_class
from tfkg.training import fit


def main(name: str, model: str, *assignments: str) -> None:
    split = tfkg.split_data(tfkg.load_data(name))
    with silenced():
        fit(
            model_class(model)(
                split.train, epochs=1, **dict(each.split("=") for each in assignments)
            ),
            split.valid,
        )
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{model}: {gigabytes:.1f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
