"""The family of Table 4.6."""

import os
import random

import numpy as np
import pytest
from support import ROOT, run

from models_py import Feature, Schema
from sessrec.registry import find_model
from sessrec.testing.lists import LONG, TEST, TRAIN, PlantedLists
from sessrec.tuning.space import Cube

M1 = find_model("m1", None)


def test_the_parameters_of_table_4_7():
    """Each part gets one more number from the loader, which tells a row from padding."""
    numbers = {"candidates": 10, "events": 24, "cases": 4}
    features = [
        Feature(part=part, name=f"n{i}", kind="number", group="base")
        for part, count in numbers.items()
        for i in range(count)
    ]
    for part, name in [
        ("candidates", "item_id"),
        ("events", "item_id"),
        ("events", "action"),
        ("cases", "city"),
        ("cases", "device"),
    ]:
        features.append(Feature(part=part, name=name, kind="category", group="base", vocabulary=name))
    features += [
        Feature(part=part, name="bag", kind="bag", group="base", vocabulary="bags") for part in ("cases", "candidates")
    ]
    sizes = {"item_id": 713_603, "bags": 169, "action": 11, "city": 20_269, "device": 9}
    network = M1(M1.config_type(), Schema(features=features, vocabulary_sizes=sizes, longest_list=25), 0).network
    published = [1_427_206, 507, 66, 324_304, 330_924, 858_048, 43_700, 100, 402_000, 1_128_000, 4_828, 512_525, 11_900]
    assert sorted(filter(None, (layer.count_params() for layer in network.layers))) == sorted(published)
    assert network.count_params() == 5_044_108


def test_the_space_has_32_settings_and_m1_is_a_point_of_it():
    cube = Cube.of("m1", M1, {}, {})
    assert len(cube.space) == 32
    assert M1.config_type(**cube.values(cube.defaults())) == M1.config_type()
    assert M1.config_type(preset="o8", step_units=5).model_dump(include={"attention", "step_units"}) == {
        "step_units": 5,
        "attention": "dot",
    }


@pytest.mark.parametrize("kind", ["additive", "dot", "scaled-dot", "hierarchical"])
def test_attention_against_numpy(kind):
    import keras

    from models_py.core.layers import attention_weights

    inputs = keras.Input((5, 3)), keras.Input((5,), dtype="bool")
    network = keras.Model(inputs, attention_weights(*inputs, kind, 4))
    states = np.random.default_rng(0).normal(size=(1, 5, 3)).astype(np.float32)
    found = network((states, np.arange(5)[None] < 3)).numpy()[0, :, 0]
    h = states[0, :3]
    layers = sorted(
        (layer for layer in network.layers if layer.weights), key=lambda layer: (len(layer.name), layer.name)
    )
    w = [layer.get_weights()[0] for layer in layers]  # biases start at zero
    if kind == "hierarchical":
        energy = (np.tanh(h @ w[1]) @ w[0]).T
    elif kind == "additive":
        energy = np.array([[(np.tanh(key @ w[0] + query @ w[1]) @ w[2])[0] for key in h] for query in h])
    else:
        energy = (h @ w[1]) @ (h @ w[0]).T / (2 if kind == "scaled-dot" else 1)
    expected = (np.exp(energy) / np.exp(energy).sum(axis=1, keepdims=True)).mean(axis=0)
    assert found == pytest.approx([*expected, 0, 0], abs=1e-5)


def check_random_points(folder, seeds):
    data, cube = PlantedLists(folder), Cube.of("m1", M1, {"epochs": 1}, {})
    for seed in seeds:
        config = M1.config_type(epochs=1, **cube.values(cube.random(random.Random(seed))))
        model, reloaded = (M1(config, data.schema, each) for each in (0, 1))
        before = model.network.get_weights()
        model.fit(data.cases(TRAIN[:16]), None)
        assert not np.allclose(before[-1], model.network.get_weights()[-1])
        model.save(folder)
        reloaded.load(folder)
        span = range(TEST.stop - 4, LONG)
        assert data.scores(reloaded, range(span.start, LONG + 1))[:-1] == pytest.approx(
            data.scores(model, span), abs=1e-4
        )


def test_random_points_step_and_reload_on_tensorflow(tmp_path):
    check_random_points(tmp_path, range(4))


def test_random_points_step_and_reload_on_jax(tmp_path):
    script = f"import pathlib, test_m1; test_m1.check_random_points(pathlib.Path({str(tmp_path)!r}), range(4, 7))"
    run("python", "-c", script, cwd=ROOT / "tests", env=os.environ | {"KERAS_BACKEND": "jax"})
