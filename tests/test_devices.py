"""Training on several devices, with three virtual processors standing in for GPUs. Three divides no usual batch."""

import os

import pytest
from support import run, slow_but

SCRIPT = """
from pathlib import Path
import keras, numpy as np
if keras.backend.backend() == "tensorflow":
    import tensorflow as tf
    tf.config.set_logical_device_configuration(
        tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 3
    )
from models_py.core.devices import describe_devices, on_all_devices, training_step
from models_py.pooled import Pooled
from models_py.set_transformer import SetTransformer
from sessrec.testing.lists import PlantedLists
from sessrec.testing.sessions import PlantedSessions

assert describe_devices().startswith("3 CPUs")
sizes = set()
with on_all_devices():
    noting = keras.layers.Lambda(lambda rows: sizes.add(rows.shape[0]) or rows, output_shape=(1,))
    weight = keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros")
    line = keras.Sequential([keras.Input((1,)), noting, weight])
    line.compile(keras.optimizers.SGD(0.01), "mse")
x = np.arange(1, 7, dtype="float32")[:, None]
# The mean of (3x)^2 is 136.5, and its gradient in the weight is -91.
np.testing.assert_allclose([training_step(line)(x, 3 * x), line.get_weights()[0].item()], [136.5, 0.91], 1e-5)
if keras.backend.backend() == "tensorflow":
    assert 2 in sizes and 6 not in sizes, sizes
else:
    assert len(line.weights[0].value.sharding.device_set) == 3

for kind, data, settings in [
    (Pooled, PlantedSessions(), {"width": 16, "epochs": 2, "learning_rate": 0.02, "steps": 2, "dropout": 0}),
    (SetTransformer, PlantedLists(Path()), {"width": 16, "learning_rate": 0.01, "epochs": 3}),
]:
    data.fit(model := kind(kind.config_type(batch_size=16, **settings), data.schema, 1))
    assert data.quality(data.scores(model)) > 0.8
"""


@pytest.mark.parametrize("backend", slow_but(["tensorflow", "jax"], "tensorflow"))
def test_each_device_takes_a_share_and_models_learn(backend, tmp_path):
    environment = {"KERAS_BACKEND": backend, "XLA_FLAGS": "--xla_force_host_platform_device_count=3"}
    run("python", "-c", SCRIPT, cwd=tmp_path, env=os.environ | environment)
