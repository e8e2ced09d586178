"""Spreads each training batch over all GPUs: by Keras's DataParallel on JAX, and by mirroring on TensorFlow."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import keras

Step = Callable[[Any, Any], float]


@cache
def devices() -> list[str]:
    """The GPUs, or else the processors, of which there is one unless virtual ones were set up."""
    if keras.backend.backend() == "jax":
        return list(keras.distribution.list_devices())
    import tensorflow as tf

    return [each.name for each in tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")]


def describe_devices() -> str:
    kind, count = "GPU" if "gpu" in devices()[0].lower() else "CPU", len(devices())
    return f"{kind if count == 1 else f'{count} {kind}s'} ({keras.backend.backend()})"


def divisible(cases: int) -> int:
    """The next size of batch that the devices can share evenly."""
    return cases + -cases % len(devices())


def on_all_devices() -> AbstractContextManager[Any]:
    """Networks are built and compiled in here."""
    if len(devices()) > 1 and keras.backend.backend() == "jax":
        keras.distribution.set_distribution(keras.distribution.DataParallel(devices=devices()))
    return _mirrored().scope() if _mirrored() else nullcontext()


def training_step(network: Any) -> Step:
    """Takes a batch's inputs and targets, and gives its loss."""
    if not (strategy := _mirrored()):
        return lambda inputs, targets: float(network.train_on_batch(inputs, targets))
    import tensorflow as tf

    # Keras's own `train_on_batch` would give every device the whole batch.
    with strategy.scope():
        network.optimizer.build(network.trainable_variables)
    run = tf.function(lambda shares: strategy.run(network.train_step, (shares,)), reduce_retracing=True)

    def step(inputs: Any, targets: Any) -> float:
        def share(replica: Any) -> Any:
            own = slice(replica.replica_id_in_sync_group, None, replica.num_replicas_in_sync)
            return keras.tree.map_structure(lambda array: tf.constant(array[own]), (inputs, targets))

        network.reset_metrics()
        run(strategy.experimental_distribute_values_from_function(share))
        return float(network.get_metrics_result()["loss"])

    return step


@cache
def _mirrored() -> Any:
    if len(devices()) == 1 or keras.backend.backend() == "jax":
        return None
    import tensorflow as tf

    warnings.filterwarnings("ignore", "`jit_compile=True` is not supported with a multi-replica")
    return tf.distribute.MirroredStrategy(devices())
