"""What a model receives, against the tables and scikit-learn."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn.preprocessing import QuantileTransformer
from support import rows

from models_py.core.data import MISSING, UNSEEN
from sessrec.lineage import LIST_MARTS, read_lineage
from sessrec.reranking import batching
from sessrec.reranking.encoding import Encoders
from sessrec.reranking.features import find_features
from sessrec.reranking.snapshot import Snapshot
from sessrec.workspace import Workspace


@pytest.fixture(scope="module")
def loaded(store, tmp_path_factory):
    snapshot = Snapshot(tmp_path_factory.mktemp("snapshot"))
    with Workspace(store).connect() as db, pytest.MonkeyPatch.context() as patch:
        patch.setattr("sessrec.reranking.snapshot.SLICE_SLOTS", 1500)
        lineage = read_lineage(db, LIST_MARTS)
        features = find_features(db, lineage, "subsessions")
        snapshot.write(db, lineage, "subsessions", features)
    assert len(snapshot.files("candidates")) > 2
    return snapshot, Encoders.fit(snapshot, features, snapshot.splits["train"])


def test_types_decide_features_and_keys_and_labels_are_none(loaded):
    kinds = {(feature.part, feature.name): feature.kind for feature in loaded[1].features}
    assert kinds["cases", "device"] == kinds["events", "item_id"] == "category"
    assert kinds["cases", "filters"] == kinds["candidates", "properties"] == "bag"
    assert kinds["candidates", "price"] == kinds["events", "has_gap"] == "number"
    hidden = {"session_id", "user_id", "step", "row_id", "split", "clicked_position", "clicked_item_id", "is_clicked"}
    assert not {name for _, name in kinds} & {*hidden, "is_other_click", "item_key"}


def test_batches_hold_the_tables_rows_across_chunks(loaded, store, monkeypatch):
    monkeypatch.setattr(batching, "CHUNK_CASES", 50)
    snapshot, encoders = loaded
    items, tags = (["", "?", *encoders.vocabularies[name]] for name in ("item_id", "(bags)"))
    found = []
    for batch, labels in batching.SnapshotCases(*loaded, snapshot.splits["train"]).batches(
        16, np.random.default_rng(0)
    ):
        shown = batch.candidates
        for case, mask in enumerate(shown.mask):
            ids = "|".join(items[code] for code in shown.category("item_id")[case, mask])
            bag = "|".join(tags[code] for code in shown.bag("properties")[case, 0] if code)
            steps = np.nansum(batch.events.numbers(["frequency"])[case])
            found.append((ids, bag, shown.numbers(["price"])[case, mask].sum(), steps, labels.clicked[case] + 1))
    expected = rows(store, """
        select string_agg(item_id, '|'
        order by position), array_to_string(arg_min(properties, position), '|'), sum(price),
            (select coalesce(sum(frequency), 0) from subsession_events as e where e.subsession_key = s.subsession_key),
            any_value(clicked_position)
        from subsessions as s join subsession_candidates using (subsession_key)
        where split = 'train' group by s.subsession_key
    """)  # fmt: skip
    assert sorted(found) == sorted(expected)


def test_computing_in_slices_changes_no_feature(loaded, store):
    names = loaded[1].model_schema.names("candidates", "number")
    columns = ", ".join(f"{name}::float" for name in names)
    sliced = rows(store, f"select {columns} from {loaded[0].table('candidates')} order by all")
    assert sliced == rows(store, f"select {columns} from subsession_candidates order by all")


@pytest.mark.parametrize("name", ["price", "local_views"])
def test_scaling_is_scikit_learns_fitted_on_train_alone(loaded, store, name):
    query = f"select {name} from subsession_candidates join subsessions using (subsession_key) where split = "
    train, test = (np.array(rows(store, f"{query}'{split}'"), float) for split in ("train", "test"))
    test = np.vstack([test, [[-5], [1e9]]])
    expected = QuantileTransformer(subsample=None).fit(train).transform(test)[:, 0]
    assert loaded[1].scale("candidates", name, test[:, 0].astype(np.float32)) == pytest.approx(expected, abs=2e-3)


def test_unseen_and_missing_values_have_their_own_codes(loaded):
    first, second = loaded[1].vocabularies["device"]
    assert list(loaded[1].encode("cases", "device", pa.array([second, None, "watch", first]))) == [
        3,
        MISSING,
        UNSEEN,
        2,
    ]
