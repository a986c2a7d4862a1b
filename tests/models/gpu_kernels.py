"""Finds the heavy ops of a training step that would send a GPU's data back to the CPU."""

import tensorflow as tf
from tensorflow.python.framework import kernels

# The runtime handles these itself.
NOT_KERNELS = {"Placeholder", "PartitionedCall", "StatefulPartitionedCall", "IteratorGetNext"}


def _is_heavy(op):
    """It reads or makes a sparse matrix, or floats that are more than one number."""
    return any(
        each.dtype == tf.variant or (each.dtype.is_floating and each.shape.rank != 0)
        for each in (*op.inputs, *op.outputs)
    )


def _runs_on_gpu(op):
    def allows(constraint):
        value = op.node_def.attr[constraint.name]
        return {value.type, *value.list.type} <= {0, *constraint.allowed_values.list.type}

    return any(
        kernel.device_type in ("GPU", "DEFAULT") and all(map(allows, kernel.constraint))
        for kernel in kernels.get_registered_kernels_for_op(op.type).kernel
    )


def _ops_in(graph):
    for op in graph.get_operations():
        yield op
        for attribute in op.node_def.attr.values():
            if attribute.func.name:
                yield from _ops_in(graph._get_function(attribute.func.name).graph)


def lacking_in(graph):
    heavy = [op for op in _ops_in(graph) if _is_heavy(op) and op.type not in NOT_KERNELS]
    assert heavy
    return {op.type for op in heavy if not _runs_on_gpu(op)}


def ops_without_gpu_kernel(model):
    """Of a model that has been fitted, whose traced step is read."""
    (step, *_) = model.train_function._list_all_concrete_functions()
    return lacking_in(step.graph)
