"""Calls an export as TF Serving does: in a Session, by signature, and without tfkg.

Arguments: the export's folder, and JSON that lists [signature, {input: values}] requests.
"""

import json
import sys

import numpy as np
import tensorflow as tf

if __name__ == "__main__":
    answers = []
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        signatures = tf.compat.v1.saved_model.load(session, ["serve"], sys.argv[1]).signature_def
        for name, inputs in json.loads(sys.argv[2]):
            signature = signatures[name]
            assert set(signature.inputs) == set(inputs)
            outputs = session.run(
                {key: tensor.name for key, tensor in signature.outputs.items()},
                {
                    signature.inputs[key].name: np.array(values, object)
                    for key, values in inputs.items()
                },
            )
            answers.append({key: values.tolist() for key, values in outputs.items()})
    assert "tfkg" not in sys.modules
    print(json.dumps(answers, default=bytes.decode))
