"""The scikit-learn face that all the networks share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from vcore.evaluation.inputs import matrix, standard
from vcore.neural import devices, parameters
from vcore.neural.layers import Weights
from vcore.neural.learning import Descend, Member, Objective, Schedule
from vcore.neural.networks import Network
from vcore.neural.stack import Stackable, partial_fit_all, predict_all
from vcore.neural.trainer import train
from vcore.neural.windows import windows

ROWS_AT_ONCE = 256


def _squared_error(network: Network) -> Objective:
    def step(
        w: Weights, batch: Sequence[Tensor], noise: Tensor, shares: Tensor, descend: Descend
    ) -> Tensor:
        x, present, y = batch
        output, back = network(w, x, present, noise)
        error = output - y
        descend(0, back((error + error).mul_(shares)))
        return error * error

    def held_out(w: Weights, batch: Sequence[Tensor], noise: Tensor) -> Tensor:
        x, present, y = batch
        return (network(w, x, present, None)[0] - y).square()

    return Objective(
        groups=(network.shapes(),),
        step=step,
        held_out=held_out,
        score=lambda trained, held_out: held_out,
        noise=network.noise,
        noise_width=network.noise_width,
        row_size=network.row_size,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class NeuralRegressor(Stackable, RegressorMixin, BaseEstimator):
    """A network trained on squared error. The defaults are the zero-shot paper's.

    `X` is either the rows of one series in order, or ready windows from
    `vcore.neural.windows.windows`. Inputs and target are standardised on the first rows learned.

    Attributes:
        window: Rows that each prediction sees. The paper gives none; 10 is our choice.
        patience: Stop after this many epochs without a lower loss.
        device: "auto", "cpu" or "cuda".
        losses_: Training and held-out mean squared error per epoch, in standard units.
    """

    window: int = 10
    epochs: int = 50
    batch_size: int = 128
    learning_rate: float = 1e-3
    optimizer: Literal["adam", "rmsprop"] = "adam"
    patience: int | None = None
    random_state: int | None = 0
    device: str = "auto"

    def network(self, inputs: int) -> Network:
        """Return the architecture for this many inputs."""
        raise NotImplementedError

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train for `epochs` more on new rows, keeping weights, optimiser state and scales."""
        return partial_fit_all([self], [X], [y])[0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return one prediction for each row or window."""
        return predict_all([self], [X])[0]

    def rescale(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Standardise from now on by these rows, as when a model moves to another stage."""
        self.x_scale_ = standard(self._windows(X)[:, -1])
        self.y_scale_ = standard(np.asarray(y, float))
        return self

    def _windows(self, X: Any, reset: bool = False) -> np.ndarray:
        if np.ndim(X) != 3:
            rows = matrix(self, X, reset)
            return rows[:, None] if self.window == 1 else windows(rows, self.window)
        X = np.asarray(X, float)
        padding = np.isnan(X).all(2)
        if X.shape[1] != self.window or (padding[:, 1:] > padding[:, :-1]).any():
            raise ValueError(f"Windows need {self.window} steps, with padding only at the start.")
        matrix(self, np.vstack([X[~padding], X[:, -1]]), reset)
        return X

    def _tensors(self, framed: np.ndarray, y: Any = None) -> list[Tensor]:
        centre, spread = self.x_scale_
        padding = np.isnan(framed[..., 0])
        arrays = [np.where(padding[..., None], 0, (framed - centre) / spread), ~padding]
        if y is not None:
            y = np.asarray(y, float)
            if y.shape != (len(framed),) or not np.isfinite(y).all():
                raise ValueError(f"y must be {len(framed)} finite numbers, one for each row of X.")
            arrays.append((y - self.y_scale_[0]) / self.y_scale_[1])
        return [torch.from_numpy(array.astype(np.float32)) for array in arrays]

    def _member(self, X: Any, y: Any, warm: bool, held_out: tuple[Any, Any] | None) -> Member:
        fresh = not (warm and hasattr(self, "parameters_"))
        framed = self._windows(X, reset=fresh)
        if fresh:
            self.x_scale_, self.y_scale_ = standard(framed[:, -1]), standard(np.asarray(y, float))
            self.seeds_ = np.random.SeedSequence(self.random_state)
            shapes = self.network(self.n_features_in_).shapes()
            self.parameters_ = [parameters.initial(shapes, np.random.default_rng(self.seeds_))]
        held = self._tensors(self._windows(held_out[0]), held_out[1]) if held_out else ()
        rng = np.random.default_rng(self.seeds_.spawn(1)[0])
        return Member(self.parameters_, rng, self._tensors(framed, y), held)

    def _learn_all(
        self, models: list[Self], Xs: list, ys: list, warm: bool, held_out: list | None = None
    ) -> None:
        members = [
            model._member(X, y, warm, held)
            for model, X, y, held in zip(models, Xs, ys, held_out or [None] * len(ys), strict=True)
        ]
        # RMSprop's 0.9 is the Keras default, on which the lifelong learner's settings rest.
        betas = (0.9, 0.999) if self.optimizer == "adam" else (0.0, 0.9)
        optimiser = parameters.Optimiser(self.optimizer, self.learning_rate, betas)
        schedule = Schedule(self.epochs, self.batch_size, optimiser, self.patience)
        objective = _squared_error(self.network(self.n_features_in_))
        train(members, objective, schedule, devices.resolve(self.device))
        for model, member in zip(models, members, strict=True):
            model.parameters_, model.losses_ = member.parameters, np.array(member.losses)

    def _weights(self, models: Sequence[Self]) -> Weights:
        flat = torch.stack([model.parameters_[0].value for model in models])
        shapes = self.network(self.n_features_in_).shapes()
        return parameters.unpack(flat.to(devices.resolve(self.device)), shapes)

    def _predict_all(self, models: list[Self], Xs: list) -> list[np.ndarray]:
        if not all(hasattr(model, "parameters_") for model in models):
            raise NotFittedError(f"Fit this {type(self).__name__} before it predicts.")
        network, device = self.network(self.n_features_in_), devices.resolve(self.device)
        inputs = [model._tensors(model._windows(X)) for model, X in zip(models, Xs, strict=True)]
        found = [np.empty(len(x)) for x, _ in inputs]

        @torch.no_grad()
        def work(piece: Sequence[int]) -> None:
            w = self._weights([models[number] for number in piece])
            x, present = (
                pad_sequence(list(arrays), batch_first=True).to(device).split(ROWS_AT_ONCE, 1)
                for arrays in zip(*(inputs[number] for number in piece), strict=True)
            )
            output = torch.cat(
                [network(w, *part, None)[0] for part in zip(x, present, strict=True)], 1
            )
            for number, row in zip(piece, output.cpu().numpy(), strict=True):
                centre, spread = models[number].y_scale_
                found[number][:] = row[: len(found[number])].astype(float) * spread + centre

        largest = max((x for x, _ in inputs), key=len)
        size = min(len(largest), ROWS_AT_ONCE) * network.row_size + 4 * largest.numel()
        devices.in_pieces(work, range(len(models)), size, device)
        return found
