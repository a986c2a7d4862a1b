"""Calls an export as TF Serving does: in a Session, by signature, and without tfkg.

Arguments: JSON that lists [signature, {input: values}] requests, then the exports to send them to.
"""

import json
import sys

import numpy as np
import tensorflow as tf


def answers(export, requests):
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        signatures = tf.compat.v1.saved_model.load(session, ["serve"], export).signature_def
        for name, inputs in requests:
            signature = signatures[name]
            assert set(signature.inputs) == set(inputs)
            outputs = session.run(
                {key: tensor.name for key, tensor in signature.outputs.items()},
                {
                    signature.inputs[key].name: np.array(values, object)
                    for key, values in inputs.items()
                },
            )
            yield {key: values.tolist() for key, values in outputs.items()}


if __name__ == "__main__":
    results = [list(answers(export, json.loads(sys.argv[1]))) for export in sys.argv[2:]]
    assert "tfkg" not in sys.modules
    print(json.dumps(results, default=bytes.decode))
