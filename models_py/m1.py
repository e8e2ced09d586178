import keras
from keras import ops
from pydantic import PositiveFloat, PositiveInt

from models_py.core.data import Feature, Part
from models_py.core.layers import RowEncoder, Tensor, attention_pool
from models_py.core.neural import NeuralConfig, NeuralReranker, Rate
from models_py.core.reranker import Names


class M1Config(NeuralConfig, frozen=True):
    """The defaults are the thesis's: Table C.1, with the widths that Table 4.7 implies."""

    only: Names = ("base",)
    learning_rate: PositiveFloat = 0.0012
    item_width: PositiveInt = 2
    attribute_width: PositiveInt = 3
    action_width: PositiveInt = 6
    category_width: PositiveInt = 16
    largest_one_hot: PositiveInt = 64  # the thesis's devices and platforms fit, and its cities do not
    list_units: PositiveInt = 250
    step_units: PositiveInt = 218
    attention_width: PositiveInt = 100
    session_units: PositiveInt = 142
    session_dropout: Rate = 0.33
    joint_units: PositiveInt = 475
    joint_dropout: Rate = 0.1


class M1(NeuralReranker[M1Config]):
    """Pereira's (2021) final model: stacked bidirectional GRUs that classify the clicked position."""

    config_type = M1Config

    def padded_length(self, part: Part, length: int) -> int:
        return self.schema.longest_list if part == "candidates" else super().padded_length(part, length)

    def logits(self, inputs: dict[str, Tensor]) -> Tensor:
        config, layers = self.config, keras.layers
        encode = RowEncoder(self.schema, self._width)

        shown = _stacked_gru(encode(inputs, "candidates"), inputs["candidates_mask"], config.list_units, False)
        steps = _stacked_gru(encode(inputs, "events"), inputs["events_mask"], config.step_units, True)
        intent = attention_pool(steps, inputs["events_mask"], config.attention_width)
        session = layers.Dense(config.session_units, activation="relu")(encode(inputs, "cases")[:, 0])
        session = layers.Dropout(config.session_dropout)(session)

        joint = layers.Dense(config.joint_units, activation="relu")(ops.concatenate([shown, intent, session], axis=-1))
        return layers.Dense(self.schema.longest_list)(layers.Dropout(config.joint_dropout)(joint))

    def _width(self, feature: Feature) -> int | None:
        if feature.kind == "bag":
            return self.config.attribute_width
        if feature.vocabulary == "item_id":
            return self.config.item_width
        if feature.vocabulary == "action":
            return self.config.action_width
        return None if self.schema.size(feature) <= self.config.largest_one_hot else self.config.category_width


def _stacked_gru(rows: Tensor, mask: Tensor, units: int, every_step: bool) -> Tensor:
    """(cases, length, d) to (cases, length, 2 * units), or to the two final states alone."""
    first = keras.layers.Bidirectional(keras.layers.GRU(units, return_sequences=True))
    second = keras.layers.Bidirectional(keras.layers.GRU(units, return_sequences=every_step))
    return second(first(rows, mask=mask), mask=mask)
