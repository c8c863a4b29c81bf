"""What every generator shares: standardised columns in, rows in the original units out."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from vcore.errors import InputError
from vcore.evaluation.inputs import matrix, standard

FEWEST_ROWS = 4


class Generator(BaseEstimator):
    """Learns a table of real rows and draws more like them.

    A column with no negative real value never gets a negative one: a draw below zero is reflected,
    which piles nothing up at zero. A constant column stays constant.
    """

    random_state: int | None

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn from real rows, given in time order."""
        self._learn(self._standardised(X))
        return self

    def sample(self, n_samples: int = 2000) -> pd.DataFrame:
        """Draw rows. With a fixed `random_state`, every call draws the same ones."""
        drawn = self._draw(n_samples, np.random.default_rng(self.random_state))
        rows = drawn * np.where(self.constant_, 0, self.scale_[1])
        rows += self.scale_[0]
        np.abs(rows, out=rows, where=self.positive_)
        return pd.DataFrame(rows, columns=getattr(self, "feature_names_in_", None), copy=False)

    def _standardised(self, X: Any) -> np.ndarray:
        rows = matrix(self, X, reset=True)
        if len(rows) < FEWEST_ROWS:
            raise InputError(f"A generator needs {FEWEST_ROWS} complete rows, but has {len(rows)}.")
        self.scale_ = standard(rows)
        self.positive_, self.constant_ = rows.min(0) >= 0, np.ptp(rows, axis=0) == 0
        return (rows - self.scale_[0]) / self.scale_[1]

    def _learn(self, rows: np.ndarray) -> None:
        raise NotImplementedError

    def _draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        raise NotImplementedError
