"""The paper's light models on fixed features: L1 logistic regression, and ridge on log targets."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from luteal.cohort.schema import Array
from luteal.evaluation.tasks.histories import Problem

COMPONENTS = 100
CAP = 0.95
TUNING_FOLDS = 3
INVERSE_PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
RIDGE_PENALTIES = np.geomspace(0.1, 1e6, 22)


@dataclass(frozen=True)
class LogTarget:
    """log(1 + label), with labels capped at the training labels' 95th percentile."""

    least: float
    cap: float

    @classmethod
    def of(cls, labels: Array) -> "LogTarget":
        return cls(labels.min(), np.quantile(labels, CAP))

    def encode(self, labels: Array) -> Array:
        return np.log1p(np.minimum(labels, self.cap))

    def decode(self, logs: Array) -> Array:
        return np.expm1(logs.clip(np.log1p(self.least), np.log1p(self.cap)))


def counts(problem: Problem) -> Array:
    features = problem.histories.token_counts
    return _probe(problem, features[problem.train], features[problem.test])


def frozen(problem: Problem) -> Array:
    return _probe(problem, *_standardised(problem))


def reduced(problem: Problem) -> Array:
    train, test = _standardised(problem)
    with np.errstate(invalid="ignore"):  # the explained share is 0/0 if all histories are alike
        pca = PCA(min(COMPONENTS, *train.shape), svd_solver="covariance_eigh").fit(train)
    return _probe(problem, pca.transform(train), pca.transform(test))


def _standardised(problem: Problem) -> tuple[Array, Array]:
    features = problem.histories.embeddings
    scaler = StandardScaler().fit(features[problem.train])
    return scaler.transform(features[problem.train]), scaler.transform(features[problem.test])


def _probe(problem: Problem, train: Array, test: Array) -> Array:
    labels, classes = problem.labels, len(problem.task.classes)
    if not classes:
        target = LogTarget.of(labels)
        ridge = RidgeCV(RIDGE_PENALTIES).fit(train.astype(float), target.encode(labels))
        return target.decode(ridge.predict(test))
    if classes == 2:
        yes = _one_against_rest(train, labels == 1, test)
        return np.column_stack([1 - yes, yes])
    chances = np.column_stack([_one_against_rest(train, labels == k, test) for k in range(classes)])
    return chances / chances.sum(1, keepdims=True)


def _one_against_rest(train: Array, yes: Array, test: Array) -> Array:
    """The penalty is eased for as long as that helps under cross-validation."""
    if min(yes.sum(), (~yes).sum()) < TUNING_FOLDS:
        return np.full(len(test), (yes.sum() + 0.5) / (len(yes) + 1))

    def logits(inverse_penalty: float, rows: Array | slice, asked: Array) -> Array:
        probe = LogisticRegression(
            C=inverse_penalty,
            l1_ratio=1,
            solver="liblinear",
            intercept_scaling=10,
            tol=1e-2,
            random_state=0,
        )
        return probe.fit(train[rows], yes[rows]).decision_function(asked)

    folds, sign = list(StratifiedKFold(TUNING_FOLDS).split(train, yes)), np.where(yes, 1, -1)
    best, best_fit = INVERSE_PENALTIES[0], -np.inf
    for value in INVERSE_PENALTIES:
        fit = sum(
            log_expit(sign[out] * logits(value, kept, train[out])).sum() for kept, out in folds
        )
        if fit > best_fit:
            best, best_fit = value, fit
        elif fit < 1.003 * best_fit:
            break
    return expit(logits(best, slice(None), test))
