"""Small networks of every kind, and rows with a planted relation."""

import numpy as np
from sklearn.base import clone

from vcore.neural.models import DALSTM, GRU, LSTM, MAGRU, MLP
from vcore.sensors.lifelong import LifelongLearner

SMALL = {"epochs": 8, "batch_size": 16, "device": "cpu"}
MODELS = [
    MLP(hidden=(8,), patience=1, learning_rate=0.1, **SMALL),
    LSTM(window=3, hidden=(6,), dropout=0.3, optimizer="rmsprop", patience=2, **SMALL),
    LSTM(window=1, hidden=(6, 4), dense=(3,), dropout=0.4, patience=1, **SMALL),
    GRU(window=3, hidden=(6,), **SMALL),
    MAGRU(window=3, hidden=(8,), **SMALL),
    DALSTM(window=3, hidden=6, **SMALL),
    LifelongLearner(epochs=2, batch=10, device="cpu"),
]


def rows(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    return X, X[:, 0] - 2 * X[:, 1] + 0.1 * rng.normal(size=n)


def copies(model, count, **settings):
    return [clone(model).set_params(random_state=seed, **settings) for seed in range(count)]
