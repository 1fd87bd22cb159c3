"""A first-generation HTM network over pictures. It does not need scikit-learn."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from htmrs import _core
from htmrs._utils import checks, storage
from htmrs._utils.files import StrPath
from htmrs._utils.labels import Classes, checked_labels, require_two_classes
from htmrs.networks.image.anatomy import LevelAnatomy, describe_levels
from htmrs.networks.image.auto_design import Designer, Settings
from htmrs.networks.image.design import Design
from htmrs.networks.image.hierarchy import Assessment, PictureHierarchy
from htmrs.networks.image.pictures import PictureInput, Pictures, Stack
from htmrs.networks.level import Auto, Level, Pair, Sweep
from htmrs.networks.top import NotFittedError, Top, required

Drawings = NDArray[np.float32] | list[NDArray[np.float32]]


class Network:
    """Levels of nodes under a top node. Every "auto" is worked out from the training set.

    Pictures are an array (n, height, width), with a last axis of 3 for colour, or a list of
    pictures of any sizes. They may be dark on light or light on dark.

    Args:
        levels: The levels, bottom first. "auto" is one shared level of overlapping 5x5 fields.
        max_distance, max_coincidences, groups: For each level that leaves its own on "auto".
        pool: For the highest level, if it leaves its own on "auto".
        sweeps: The motion from which levels learn their groups. The top node learns each frame as
            a further example.
        retina: The height and width to which pictures are resampled. "auto" is the pictures' own
            size if `levels` are given, and otherwise 576 to 2,880 pixels.
        centred: Whether to centre the ink and bring it to a standard size.
        paper: Whether pictures are ink on a plain background, as drawings are and photographs
            are not. Only then do polarity and contrast not matter.
        landmarks: The size of the top node. It is raised to the number of classes.
        sharpness: How fast the top node's kernel falls with dissimilarity.
        ridge: The weight of smoothness against fit in the top node.
        feedback: Whether to fill in parts that seem hidden before classifying.
        random_groups: An ablation: deal coincidences into groups at random.
        image_shape: The height and width of pictures that come flattened, one a row.
        random_state: The seed. One seed gives one model, on any number of threads.

    Attributes:
        classes_: The labels, sorted.
        design_: The settings in force.
        levels_: What each level learned.
        picture_shape_: The usual height and width of the training pictures.

    Examples:
        >>> import numpy as np
        >>> from htmrs import Network
        >>> pictures = np.full((8, 24, 24), 255, np.uint8)
        >>> for i in range(4):
        ...     pictures[i, 4:20, 8 + 2 * i] = pictures[4 + i, 8 + 2 * i, 4:20] = 0
        >>> labels = ["upright"] * 4 + ["flat"] * 4
        >>> network = Network().fit(pictures, labels)
        >>> network.predict(pictures[[0, 7]]).tolist()
        ['upright', 'flat']
        >>> network.reconstruct(pictures).shape
        (8, 24, 24)
    """

    _kind: ClassVar[str] = "Network"
    _not_fitted: ClassVar[type[Exception]] = NotFittedError
    _model: PictureHierarchy

    def __init__(
        self,
        levels: Sequence[Level] | Auto = "auto",
        *,
        max_distance: float | Auto = "auto",
        max_coincidences: int | Auto = "auto",
        groups: int | Auto = "auto",
        pool: Pair | int | Auto = "auto",
        sweeps: Sequence[Sweep] | Auto = "auto",
        retina: Pair | int | Auto = "auto",
        centred: bool | Auto = "auto",
        paper: bool | Auto = "auto",
        landmarks: int = 512,
        sharpness: float = 2.0,
        ridge: float = 0.03,
        feedback: bool = True,
        random_groups: bool = False,
        image_shape: Pair | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
    ) -> None:
        self.levels = levels
        self.max_distance = max_distance
        self.max_coincidences = max_coincidences
        self.groups = groups
        self.pool = pool
        self.sweeps = sweeps
        self.retina = retina
        self.centred = centred
        self.paper = paper
        self.landmarks = landmarks
        self.sharpness = sharpness
        self.ridge = ridge
        self.feedback = feedback
        self.random_groups = random_groups
        self.image_shape = image_shape
        self.random_state = random_state

    def fit(self, X: PictureInput, y: ArrayLike | None = None) -> Self:
        """Learn the levels, bottom first, and then, if there are labels, the top node.

        `X` is n pictures, and `y` (n,) their labels, as text or whole numbers. Returns the network.
        """
        pictures = self._pictures(X)
        labels = None if y is None else checked_labels(y, len(pictures))
        if labels is not None:
            require_two_classes(labels)
        return self._learn_afresh(pictures, labels)

    def partial_fit(self, X: PictureInput, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Add examples, of known classes or new ones, to all that the network has learned.

        The first call learns the levels, and later ones change only the top node. `classes` may
        name classes ahead of their examples, but need not.

        `X` is n pictures, and `y` (n,) their labels. Returns the network.
        """
        pictures = self._pictures(X)
        labels = checked_labels(y, len(pictures))
        announced = labels if classes is None else checked_labels(classes)
        if not hasattr(self, "_model"):
            return self._learn_afresh(pictures, labels, announced)
        self._model.check(pictures)
        self._model = self._model.with_examples(pictures.stacks(), labels, announced)
        return self

    def predict(self, X: PictureInput) -> NDArray[Any]:
        """The likeliest class of each picture, shaped (n,)."""
        return self._fitted().predict(self._known_pictures(X))

    def predict_proba(self, X: PictureInput) -> NDArray[np.float64]:
        """Calibrated probabilities, shaped (n, classes), in the order of `classes_`."""
        return self.assess(X).probabilities

    def takes(self, shape: Pair) -> bool:
        """Whether pictures of this height and width have proportions that the network knows."""
        return self._fitted().takes(shape)

    def is_novel(self, X: PictureInput) -> NDArray[np.bool_]:
        """Whether each picture is unlike anything learned, so that its label means little: (n,)."""
        return self.assess(X).novel

    def assess(self, X: PictureInput) -> Assessment:
        """Labels, probabilities, familiarity, novelty and hidden shares, in one pass."""
        return self._fitted().assess(self._known_pictures(X))

    def transform(self, X: PictureInput) -> NDArray[np.float32]:
        """The highest level's beliefs, shaped (n, beliefs): square roots, in rows of length 1."""
        hierarchy, pictures = self._fitted().levels, self._known_pictures(X)
        features, start = np.empty((len(pictures), np.prod(hierarchy.output_shape)), np.float32), 0
        for stacks in pictures.batches(limit=256):
            batch = hierarchy.transform(stacks)
            features[start : (start := start + len(batch))] = batch
        return features

    def reconstruct(self, X: PictureInput) -> Drawings:
        """The pictures as the network believes them to be: noise gone, hidden parts filled in.

        Returns float32 (n, height, width), or a list if sizes differ, with the polarity and grey
        levels of the input.
        """
        return self._draw(_core.Hierarchy.reconstruct, X)

    def explain(self, X: PictureInput) -> Drawings:
        """For each pixel, how much its region favoured the predicted class over the runner-up.

        Returns float32 (n, height, width), or a list if sizes differ.
        """
        return self._draw(_core.Hierarchy.explain, X)

    def typical(self, label: object) -> NDArray[np.float32]:
        """The typical picture of a class, drawn top-down.

        It has the shape `picture_shape_`, and the training pictures' grey levels.
        """
        model = self._fitted()
        top = required(model.top)
        labels = top.classes.by_number
        if label not in labels.tolist():
            raise ValueError(f"expected one of the classes {self.classes_.tolist()}, got {label!r}")
        if label not in model.drawable:
            raise ValueError(
                f"the class {label!r} has no landmark to draw: it had no picture of its own"
            )
        ink = model.levels.typical(top.node, labels.tolist().index(label), model.shape)
        paper, strongest = np.float32(model.greys[0]), np.float32(model.greys[1])
        return paper + (strongest - paper) * ink

    @property
    def classes_(self) -> NDArray[Any]:
        return required(self._fitted().top, self._not_fitted).sorted_labels

    @property
    def design_(self) -> Design:
        return self._fitted().design

    @property
    def levels_(self) -> list[LevelAnatomy]:
        return describe_levels(self._fitted().levels)

    @property
    def picture_shape_(self) -> Pair:
        return self._fitted().shape

    def save(self, path: StrPath) -> None:
        """Write the network to a file, atomically, for `htmrs.load`."""
        state = self._fitted().state()
        settings = state.settings | {"parameters": checks.parameters(self, Network)}
        storage.save(path, self._kind, storage.State(settings, state.arrays))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open a saved `Network` or `ImageClassifier` as this class.

        `Network.load` spares the second that importing scikit-learn takes.
        """
        return storage.load_as(path, dict.fromkeys(("Network", "ImageClassifier"), cls._from_state))

    @classmethod
    def _from_state(cls, state: storage.State) -> Self:
        parameters = dict(state.settings["parameters"])
        for name, kind in (("levels", Level), ("sweeps", Sweep)):
            if parameters[name] != "auto":
                parameters[name] = [kind(**item) for item in parameters[name]]
        for name in ("pool", "retina", "image_shape"):
            if isinstance(parameters[name], list):
                parameters[name] = tuple(parameters[name])
        network = cls(**parameters)
        network._model = PictureHierarchy.from_state(state)
        return network

    def _learn_afresh(
        self,
        pictures: Pictures,
        labels: NDArray[Any] | None,
        announced: NDArray[Any] | None = None,
    ) -> Self:
        settings = self._settings()
        numbers = None if labels is None else Classes.of(labels).numbers(labels)
        designer = Designer(pictures, numbers, settings.fixed["seed"])
        design = designer.design(settings)
        proportions = [width / height for height, width in pictures.shapes()]
        model = PictureHierarchy(
            design,
            designer.levels.hierarchy(design),
            designer.shape,
            (min(proportions), max(proportions)),
            design.tones or designer.paper_and_ink(),
        )
        if labels is not None:
            announced = labels if announced is None else announced
            model = model.with_examples(pictures.stacks(), labels, announced)
        self._model = model
        return self

    def _settings(self) -> Settings:
        return Settings(
            levels=checks.auto_or(partial(checks.several, kind=Level), self.levels, "levels"),
            overrides={
                name: getattr(self, name)
                for name in ("max_distance", "max_coincidences", "groups", "pool")
            },
            sweeps=checks.auto_or(partial(checks.several, kind=Sweep), self.sweeps, "sweeps"),
            retina=checks.auto_or(checks.sizes, self.retina, "retina"),
            centred=checks.auto_or(checks.flag, self.centred, "centred"),
            paper=checks.auto_or(checks.flag, self.paper, "paper"),
            fixed={
                **asdict(Top.checked(self.landmarks, self.sharpness, self.ridge)),
                "feedback": checks.flag(self.feedback, "feedback"),
                "random_groups": checks.flag(self.random_groups, "random_groups"),
                "seed": checks.seed(self.random_state),
            },
        )

    def _fitted(self) -> PictureHierarchy:
        if not hasattr(self, "_model"):
            raise self._not_fitted(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._model

    def _pictures(self, X: PictureInput) -> Pictures:
        return Pictures(
            X, None if self.image_shape is None else checks.sizes(self.image_shape, "image_shape")
        )

    def _known_pictures(self, X: PictureInput) -> Pictures:
        pictures = self._pictures(X)
        self._model.check(pictures)
        return pictures

    def _draw(
        self,
        method: Callable[[_core.Hierarchy, _core.TopNode, list[Stack]], list[NDArray[np.float32]]],
        X: PictureInput,
    ) -> Drawings:
        model, pictures = self._fitted(), self._known_pictures(X)
        node = required(model.top).node
        batches = (method(model.levels, node, stacks) for stacks in pictures.batches(limit=256))
        drawings = (drawing for batch in batches for drawing in batch)
        if len(shapes := set(pictures.shapes())) > 1:
            return list(drawings)
        stacked: NDArray[Any] = np.fromiter(
            drawings, np.dtype((np.float32, shapes.pop())), len(pictures)
        )
        return stacked.reshape(len(pictures), -1) if pictures.came_flat else stacked
