"""The lifelong learner's knowledge base: ELLA (Ruvolo and Eaton 2013) with coupled dictionaries.

Equation numbers are those of Chen et al. (2025).
"""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path_gram

from vcore.evaluation.inputs import standard

DEAD = 1e-8


def sparse_code(gram: np.ndarray, moment: np.ndarray, mu: float) -> np.ndarray:
    """Return the s that minimises sᵀ·gram·s - 2·momentᵀs + mu·Σ|s|."""
    # LARS stops within an absolute 1e-7 of its penalty, so make the penalty one.
    scale = 2 / mu
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        # Early on, the columns are collinear. LARS then drops one, which is what we want.
        warnings.simplefilter("ignore", ConvergenceWarning)
        path = lars_path_gram(
            moment * scale, gram * scale, n_samples=1, alpha_min=1, method="lasso", max_iter=50
        )
    return path[2][:, -1]


class Dictionary:
    """Columns whose combinations approximate every vector learned, each in its own metric."""

    def __init__(self, size: int, k: int, mu: float, lam: float, rng: np.random.Generator) -> None:
        self.mu, self.lam = mu, lam
        self.columns: np.ndarray = rng.standard_normal((size, k))
        self.A, self.b = np.zeros((size * k, size * k)), np.zeros(size * k)

    def normal_equations(self, vector: np.ndarray, H: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the Gram matrix and moment of coding `vector` in the metric H."""
        weighted = self.columns.T @ H
        return weighted @ self.columns, weighted @ vector

    def learn(self, code: np.ndarray, vector: np.ndarray, H: np.ndarray) -> None:
        """Take in one coded vector, and solve for the columns."""
        identity = np.eye(len(self.b))
        self.A += np.kron(np.outer(code, code), H) + self.mu * identity  # Eq. 5
        self.b += np.kron(code, H @ vector)  # Eq. 6
        solved = np.linalg.solve(self.A + self.lam * identity, self.b)  # Eq. 7
        self.columns = solved.reshape(self.columns.shape, order="F")  # Eq. 8


@dataclass(frozen=True)
class Task:
    """What one batch teaches: its ridge fit `theta`, its curvature `H`, and its input `summary`."""

    theta: np.ndarray
    H: np.ndarray
    summary: np.ndarray


def _design(z: np.ndarray) -> np.ndarray:
    """Standardise within the batch, so that a slope learned at one stage is safe at another."""
    centre, spread = standard(z)
    return np.column_stack([np.ones(len(z)), (z - centre) / spread])


def _summary(z: np.ndarray) -> np.ndarray:
    """Describe a batch by its mean inputs, squashed past 3 SD so that none can dominate."""
    return np.r_[1, 3 * np.arcsinh(z.mean(0) / 3)]


class KnowledgeBase:
    """L codes a batch's linear correction and K the summary of its inputs, with the same code.

    So a batch with no results yet gets its code from K, and its correction from L. Inputs `z` are
    standardised.
    """

    def __init__(
        self, inputs: int, k: int, mu: float, lam: float, beta: float, rng: np.random.Generator
    ) -> None:
        self.L, self.K = (Dictionary(inputs + 1, k, mu, lam, rng) for _ in range(2))
        self.mu, self.beta, self.even = mu, beta, np.eye(inputs + 1) / (inputs + 1)
        self.code_products, self.n_tasks = np.zeros((k, k)), 0
        self.rng = rng

    def task(self, z: np.ndarray, residuals: np.ndarray) -> Task:
        """Fit a batch on its own."""
        X = _design(z)
        gram = X.T @ X + self.beta * np.eye(X.shape[1])
        return Task(np.linalg.solve(gram, X.T @ residuals), gram / (2 * len(X)), _summary(z))

    def code(self, task: Task) -> np.ndarray:
        """Return the lasso code that best rebuilds both the correction and the summary."""
        on_L = self.L.normal_equations(task.theta, task.H)
        on_K = self.K.normal_equations(task.summary, self.even)
        return sparse_code(on_L[0] + on_K[0], on_L[1] + on_K[1], self.mu)

    def transformed(self, task: Task) -> np.ndarray:
        """Return H^½·L (Eq. 3)."""
        values, vectors = np.linalg.eigh(task.H)
        return (vectors * np.sqrt(values.clip(0))) @ vectors.T @ self.L.columns

    def learn(self, task: Task, code: np.ndarray) -> None:
        """Update both dictionaries, and revive any component that has died in both."""
        self.L.learn(code, task.theta, task.H)
        self.K.learn(code, task.summary, self.even)
        self.code_products += np.outer(code, code)
        self.n_tasks += 1
        dead = np.abs(np.vstack([self.L.columns, self.K.columns])).sum(0) < DEAD
        for dictionary in (self.L, self.K):
            dictionary.columns[:, dead] = self.rng.standard_normal((len(task.theta), dead.sum()))

    def correction(self, z: np.ndarray) -> np.ndarray:
        """Predict a batch's residuals from its inputs alone.

        The code is the one to expect, given the summary and the codes learned so far. The less K
        can explain the summary, the more it shrinks to zero. An exact solve would make errors
        of many logs on a batch unlike any before.
        """
        K, summary = self.K.columns, _summary(z)
        unexplained = summary - K @ np.linalg.lstsq(K, summary)[0]
        noise = (1 / len(z) + np.mean(unexplained**2)) * np.eye(len(K))
        shared = self.code_products @ K.T / self.n_tasks
        code = shared @ np.linalg.solve(K @ shared + noise, summary)
        return _design(z) @ (self.L.columns @ code)
