"""A wider search for settings than "auto" makes, by successive halving."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import HalvingGridSearchCV, ParameterSampler, StratifiedKFold

from htmrs._utils import checks
from htmrs._utils.labels import checked_labels
from htmrs.jobs import Jobs, Shared
from htmrs.networks.image.auto_design import Designer
from htmrs.networks.image.classifier import ImageClassifier
from htmrs.networks.image.design import Design
from htmrs.networks.image.pictures import PictureInput, Pictures

# A limit on time, which also lets a class have as few as three pictures.
_FOLDS = 3
# Values on either side of the defaults. "pool" is a factor on what "auto" chose.
_SPACE = {
    "field": [4, 5, 6, 7],
    "groups": ["auto", 32],
    "pool": [0.7, 1, 1.5],
    "sharpness": [1.0, 2.0, 4.0],
    "ridge": [0.003, 0.03, 0.3],
}


@dataclass(frozen=True)
class Tuning:
    """The result of a search.

    Attributes:
        model: The best candidate, fitted on all the pictures.
        search: scikit-learn's record of the search. Its scores are negated Brier scores.
        levels_trained: How many distinct levels the candidates needed between them.
    """

    model: ImageClassifier
    search: HalvingGridSearchCV
    levels_trained: int


def tune(
    X: PictureInput,
    y: ArrayLike,
    *,
    candidates: int = 27,
    random_state: int | None = 0,
    scheduler: str | None = None,
) -> Tuning:
    """Search around the "auto" settings for better ones, and fit the best.

    All candidates are cross-validated on a few pictures, and the best third go on to three times
    as many. Levels learn without labels, so each is trained once for all folds and candidates.
    Given the address of a Dask `scheduler`, the folds run on its cluster, with the same result.

    `X` is n pictures as `Network` takes them, and `y` (n,) their labels. Returns a `Tuning`.
    """
    jobs = Jobs(scheduler=scheduler)
    seed, pictures = checks.seed(random_state), Pictures(X)
    count = checks.whole(candidates, "candidates", 2, 200)
    labels = checked_labels(y, len(pictures))
    _, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2 or sizes.min() < _FOLDS:
        raise ValueError(f"tuning needs two or more classes of at least {_FOLDS} pictures each")

    material = _Material(pictures, Designer(pictures, numbers.astype(np.uint32), seed))
    auto = material.designer.design(ImageClassifier(random_state=seed)._settings())
    start = ImageClassifier(
        list(auto.levels),
        retina=auto.retina,
        centred=auto.centred,
        paper=auto.tones is None,
        random_state=seed,
    )
    others = [
        _varied(start, **changes)
        for changes in ParameterSampler(_SPACE, count - 1, random_state=seed % 2**32)
    ]
    # Trained now, so that no worker trains them again.
    for settings in (start, *others):
        material.designer.levels.hierarchy(material.design(settings))
    with jobs.sharing(material) as shared:
        search = HalvingGridSearchCV(
            _Candidate(shared, start),
            {"settings": [start, *others]},
            # A handful of pictures would eliminate candidates by chance.
            min_resources=min(len(labels), max(len(labels) // 9, 30 * len(sizes))),
            cv=StratifiedKFold(_FOLDS, shuffle=True, random_state=seed % 2**32),
            refit=False,
            error_score="raise",
            return_train_score=False,
            random_state=seed % 2**32,
        ).fit(np.arange(len(labels))[:, None], numbers)
    model = clone(search.best_params_["settings"]).fit(X, labels)
    return Tuning(model, search, len(material.designer.levels))


def _varied(
    start: ImageClassifier, field: int, groups: Any, pool: float, **top: float
) -> ImageClassifier:
    level = start.get_params()["levels"][0]
    level = replace(level, field=field, groups=groups, pool=max(2, round(pool * level.pool[0])))
    varied: ImageClassifier = clone(start).set_params(levels=[level], **top)
    return varied


@dataclass(frozen=True)
class _Material:
    """What all candidates draw on."""

    pictures: Pictures
    designer: Designer

    def design(self, classifier: ImageClassifier) -> Design:
        settings = classifier._settings()
        return self.designer.first_design(
            settings, settings.centred is True, settings.paper is True
        )


class _Candidate(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Trains only a top node, on the shared pictures whose indices it is given."""

    def __init__(self, shared: Shared[_Material], settings: ImageClassifier) -> None:
        self.shared = shared
        self.settings = settings

    def fit(self, indices: NDArray[np.intp], numbers: NDArray[np.intp]) -> Self:
        material = self.shared.value
        design = material.design(self.settings)
        self.hierarchy_ = material.designer.levels.hierarchy(design)
        stacks = material.pictures.stacks(indices[:, 0])
        self.top_ = design.learn_top(self.hierarchy_, stacks, None, numbers.astype(np.uint32))
        return self

    def score(self, indices: NDArray[np.intp], numbers: NDArray[np.intp]) -> float:
        """Probabilities tell good candidates apart long after accuracy has reached 100%."""
        stacks = self.shared.value.pictures.stacks(indices[:, 0])
        table = self.hierarchy_.classify(self.top_, stacks)
        probabilities = table[:, : self.top_.classes]
        truth = np.arange(self.top_.classes) == numbers[:, None]
        right = np.sum(probabilities, axis=1, where=truth)
        return -float(np.mean(1 - 2 * right + np.square(probabilities).sum(axis=1)))
