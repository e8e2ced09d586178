from typing import Any, ClassVar, Literal, get_args

import keras
from keras import ops
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from models_py import Choice, Range, Space
from models_py.core.data import Feature, Part
from models_py.core.layers import Attention, RowEncoder, Tensor, attention_weights
from models_py.core.neural import NeuralConfig, NeuralReranker, Rate
from models_py.core.reranker import Names, Variants

Rnn = Literal["gru", "s-gru", "bi-gru", "bi-s-gru"]  # s is two layers, and bi both directions
Activation = Literal["relu", "prelu", "leaky-relu"]
STEPS, SESSION = ("step_codes",), ("session_features",)
# The only other row of Table C.1 that can be read in full.
O8 = {"item_width": 7, "attribute_width": 2, "action_width": 10, "step_units": 124, "attention": "dot"}
O8 |= {"attention_width": 248, "session_units": 104, "session_dropout": 0.39, "joint_units": 257}
O8 |= {"joint_dropout": 0.12, "learning_rate": 0.0022}
CODES_ALONE = dict.fromkeys(["list_features", "metadata", "step_features", "session_features"], False)


def _dropout(*when: str) -> Range:
    return Range(0.0, 0.7, or_off=True, when=when)


class M1Config(NeuralConfig, frozen=True):
    """Table 4.6, with its codes. The defaults are M1's. A dense layer with 0 units is left out."""

    preset: Literal["m1", "o8"] = "m1"
    only: Names = ("base",)
    largest_one_hot: PositiveInt = 64  # the thesis's devices and platforms fit, and its cities do not

    list_features: bool = True  # H1
    item_width: PositiveInt = 2  # H2
    list_rnn: Rnn = "bi-s-gru"  # H3
    list_units: PositiveInt = 250  # H4
    list_dropout: Rate = 0  # H5
    list_dense_units: NonNegativeInt = 0  # H6
    list_dense_dropout: Rate = 0  # H7
    metadata: bool = True  # H8
    attribute_width: PositiveInt = 3  # H9
    step_codes: bool = True  # H10: without them there is no branch for the steps
    step_features: bool = True  # H11
    action_width: PositiveInt = 6  # H12
    step_rnn: Rnn = "bi-s-gru"  # H13
    step_units: PositiveInt = 218  # H14
    step_dropout: Rate = 0  # H15
    attention: Literal["none", Attention] = "hierarchical"  # H16
    attention_width: PositiveInt = 100  # H17: Table C.1 says 124, and Table 4.7's count says 100
    step_dense_units: NonNegativeInt = 0  # H18
    step_dense_dropout: Rate = 0  # H19
    session_features: bool = True  # H20
    filters: bool = True  # H21
    category_width: PositiveInt = 16  # H22
    session_units: PositiveInt = 142  # H23
    session_dropout: Rate = 0.33  # H24
    joint_units: NonNegativeInt = 475  # H25: the last of three joint layers, each of which needs the one after it
    joint_dropout: Rate = 0.1  # H26
    middle_units: NonNegativeInt = 0  # H27
    middle_dropout: Rate = 0  # H28
    first_layer: bool = False  # H29: with twice the middle one's units
    first_dropout: Rate = 0  # H30
    activation: Activation = "relu"  # H31
    learning_rate: PositiveFloat = 0.0012  # H32

    space: ClassVar[Space] = {
        "list_features": Choice(),
        "item_width": Range(2, 50),
        "list_rnn": Choice(get_args(Rnn)),
        "list_units": Range(10, 250),
        "list_dropout": _dropout(),
        "list_dense_units": Range(10, 250, or_off=True),
        "list_dense_dropout": _dropout("list_dense_units"),
        "metadata": Choice(),
        "step_codes": Choice(),
        "step_features": Choice(when=STEPS),
        "action_width": Range(1, 15, when=("step_features",)),
        "step_rnn": Choice(get_args(Rnn), when=STEPS),
        "step_units": Range(10, 250, when=STEPS),
        "step_dropout": _dropout(*STEPS),
        "attention": Choice(("none", *get_args(Attention)), when=STEPS),
        "attention_width": Range(32, 320, when=("attention",)),
        "step_dense_units": Range(10, 250, or_off=True, when=STEPS),
        "step_dense_dropout": _dropout("step_dense_units"),
        "session_features": Choice(),
        "filters": Choice(when=SESSION),
        "attribute_width": Range(2, 30, when=("metadata", "filters")),
        "category_width": Range(2, 30, when=SESSION),
        "session_units": Range(10, 250, when=SESSION),
        "session_dropout": _dropout(*SESSION),
        "joint_units": Range(125, 500, or_off=True),
        "joint_dropout": _dropout("joint_units"),
        "middle_units": Range(150, 1000, or_off=True, when=("joint_units",)),
        "middle_dropout": _dropout("middle_units"),
        "first_layer": Choice(when=("middle_units",)),
        "first_dropout": _dropout("first_layer"),
        "activation": Choice(get_args(Activation)),
        "learning_rate": Range(1e-4, 0.1, log=True),
    }
    ablations: ClassVar[Variants] = {  # section 5.2.2
        "M2": {"list_features": False},
        "M3": {"step_codes": False},
        "M4": {"step_features": False},
        "M5": {"attention": "none"},
        "M6": {"session_features": False},
        "M7": {"filters": False},
        "M8": {"metadata": False},
        "M9": {"joint_units": 0},
        "M10": {**CODES_ALONE, "attention": "none"},
        "M11": CODES_ALONE,
        "M12": {"last_clicks_only": True},
        "M13": {"balance_positions": True},
        "M14": {"min_max": "base"},
        "M15": {"min_max": "position,step_number,earlier_clicks"},
    }

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return O8 | given if given.get("preset") == "o8" else given


class M1(NeuralReranker[M1Config]):
    """Pereira's (2021) model family: GRUs over the list and the steps, which classify the clicked position."""

    config_type = M1Config
    by_length = True

    def padded_length(self, part: Part, length: int) -> int:
        if part == "candidates":
            return self.schema.longest_list
        return 3 if part == "events" and length <= 3 else super().padded_length(part, length)

    def logits(self, inputs: dict[str, Tensor]) -> Tensor:
        config, encode = self.config, RowEncoder(self.schema, self._width)
        slots = encode(inputs, "candidates", with_numbers=config.list_features)
        shown = _gru(slots, inputs["candidates_mask"], config.list_rnn, config.list_units, every_step=False)
        branches = [self._end(shown, config.list_dropout, config.list_dense_units, config.list_dense_dropout)]
        if config.step_codes:
            branches.append(self._intent(encode(inputs, "events", config.step_features), inputs["events_mask"]))
        if config.session_features:
            branches.append(self._dense(encode(inputs, "cases")[:, 0], config.session_units, config.session_dropout))

        joint = ops.concatenate(branches, axis=-1)
        middle_units = config.middle_units if config.joint_units else 0
        joint = self._dense(joint, 2 * middle_units * config.first_layer, config.first_dropout)
        joint = self._dense(joint, middle_units, config.middle_dropout)
        joint = self._dense(joint, config.joint_units, config.joint_dropout)
        return keras.layers.Dense(self.schema.longest_list)(joint)

    def _intent(self, steps: Tensor, mask: Tensor) -> Tensor:
        config = self.config
        intent = _gru(steps, mask, config.step_rnn, config.step_units, every_step=config.attention != "none")
        if config.attention != "none":
            self.step_weights = attention_weights(intent, mask, config.attention, config.attention_width)
            intent = ops.sum(self.step_weights * intent, axis=1)
        return self._end(intent, config.step_dropout, config.step_dense_units, config.step_dense_dropout)

    def _end(self, vector: Tensor, dropout: float, units: int, dense_dropout: float) -> Tensor:
        return self._dense(keras.layers.Dropout(dropout)(vector) if dropout else vector, units, dense_dropout)

    def _dense(self, vector: Tensor, units: int, dropout: float) -> Tensor:
        if not units:
            return vector
        layers, activation = keras.layers, self.config.activation
        vector = layers.Dense(units, {"relu": "relu", "leaky-relu": "leaky_relu"}.get(activation))(vector)
        return layers.Dropout(dropout)(layers.PReLU()(vector) if activation == "prelu" else vector)

    def _width(self, feature: Feature) -> int | None:
        config = self.config
        if feature.kind == "bag":
            return config.attribute_width * (config.filters if feature.part == "cases" else config.metadata)
        if feature.vocabulary == "item_id":
            return config.item_width
        if not {"candidates": config.list_features, "events": config.step_features, "cases": True}[feature.part]:
            return 0
        if feature.vocabulary == "action":
            return config.action_width
        return None if self.schema.size(feature) <= config.largest_one_hot else config.category_width


def _gru(rows: Tensor, mask: Tensor, kind: Rnn, units: int, every_step: bool) -> Tensor:
    """(cases, length, d) to a state for each step, or to the final state alone. Two directions are joined."""
    for sequences in [True, every_step] if "s-" in kind else [every_step]:
        layer = keras.layers.GRU(units, return_sequences=sequences)
        rows = (keras.layers.Bidirectional(layer) if "bi-" in kind else layer)(rows, mask=mask)
    return rows
