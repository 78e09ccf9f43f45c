import numpy as np
import pytest
from sklearn.metrics import accuracy_score, jaccard_score

from napari_texseg.batch import scoring
from napari_texseg.batch.scoring import Score

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.choice([0, 2, 7, 70000], (60, 70))
LABELS = np.where(RANDOM.random(TRUTH.shape) < 0.7, TRUTH, RANDOM.choice([0, 2, 7], TRUTH.shape))
STROKES = RANDOM.random(TRUTH.shape) < 0.1


def test_against_scikit_learn(monkeypatch):
    monkeypatch.setattr(scoring, "_BLOCK", 500)
    score, kept = Score.of(LABELS[None], TRUTH, STROKES), (TRUTH > 0) & ~STROKES
    assert score.wrong == pytest.approx(1 - accuracy_score(TRUTH[kept], LABELS[kept]))
    expected = jaccard_score(TRUTH[kept], LABELS[kept], labels=[2, 7, 70000], average=None)
    assert list(score.overlaps.values()) == pytest.approx(expected)


def test_clusters_are_matched_to_classes():
    clusters = np.select([LABELS == 2, LABELS == 7, LABELS == 70000], [3, 1, 2])
    assert Score.of(clusters, TRUTH).matched() == Score.of(LABELS, TRUTH)


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        (TRUTH.T, "shapes differ"),
        (TRUTH * 0, "nothing to score"),
        (TRUTH / 4, "whole numbers"),
        (np.arange(TRUTH.size).reshape(TRUTH.shape), "more than 255 classes"),
    ],
)
def test_bad_truth_is_named(truth, words):
    with pytest.raises(ValueError, match=words):
        Score.of(LABELS, truth)
