import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, davies_bouldin_score

from vcore.errors import InputError
from vcore.micropollutants import clusters, features


def test_planted_clusters_are_found_where_minisom_puts_them():
    truth = np.repeat([0, 1, 2], 15)
    x = 10 * np.eye(3)[truth] + np.random.default_rng(0).normal(0, 0.3, (45, 3))
    som = clusters.SomWard().fit(x)
    assert adjusted_rand_score(truth, som.labels_) == 1
    assert som.nodes_.tolist() == [list(som.map_.winner(row)) for row in som.scaler_.transform(x)]
    assert (som.node_labels_[*som.nodes_.T] == som.labels_).all()


@pytest.mark.parametrize("seed", range(6))
def test_the_davies_bouldin_index_equals_scikit_learn_s(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(30, 4)) if seed % 2 else rng.integers(0, 2, (30, 3))  # with repeats
    som = clusters.SomWard(2 + 2 * seed).fit(x)
    expected = davies_bouldin_score(som.scaler_.transform(x), som.labels_)
    assert som.davies_bouldin_.item() == pytest.approx(expected, abs=1e-6)


def test_a_gap_in_the_features_is_refused():
    with pytest.raises(InputError, match="gaps"):
        clusters.SomWard().fit([[0, 1], [np.nan, 2], [3, 3]])


def test_markers_and_ranges_by_hand():
    rates = pd.DataFrame({"kbio": [1.0, 2, 6, 9], "kd": [0.0, 0.1, 0.2, 0.4]}, list("abcd"))
    centre, sd = clusters.marker_ranges([0, 0, 0, 1], rates)
    assert clusters.choose_markers([0, 0, 0, 1], rates).tolist() == ["b", "d"]
    np.testing.assert_allclose(centre, [[2, 0.1], [9, 0.4]])
    np.testing.assert_allclose(sd, [[7**0.5, 0.1], [0, 0]])


@pytest.mark.parametrize(
    ("smiles", "groups", "rules"),
    [
        (
            "COC(=O)c1ccc(O)cc1",
            {"aromatic ring", "alcohol", "ester"},
            {"ring dihydroxylation", "ester hydrolysis", "phenol hydroxylation"},
        ),
        ("OC(=O)C(F)(F)F", {"acid", "halogen"}, set()),
        (
            "CS(=O)(=O)NCCOC",
            {"sulfur", "ether"},
            {"sulfonamide cleavage", "ether dealkylation"},
        ),
    ],
)
def test_groups_and_rules_by_eye(smiles, groups, rules):
    pf = features.properties_and_groups(pd.Series([smiles])).iloc[0, 2:]
    bt = features.first_reactions(pd.Series([smiles])).iloc[0]
    assert (set(pf.index[pf == 1]), set(bt.index[bt == 1])) == (groups, rules)


def test_own_rules_follow_the_structures_and_must_cover_them():
    table = pd.DataFrame({"row": [2, 3], "key": ["B", "A"], "bt1": [1, np.nan]})
    known = pd.DataFrame({"name": ["a", "b", "c"]}, ["A", "B", "C"])
    assert features.own_rules(table, known[:2]).to_dict("list") == {"bt1": [0, 1]}
    with pytest.raises(InputError, match="a row for c"):
        features.own_rules(table, known)
