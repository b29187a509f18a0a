import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scenes import BLUE, RUST, disc, painted, save
from scipy import stats
from sklearn.metrics import confusion_matrix, f1_score

import chromaseg
from chromaseg import InputError
from chromaseg.measuring.cover_error import CoverError

TARGETS = ["#a55023", "green"]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """Masks that differ from the photos, with the true and the found class of each known pixel."""
    folder, pairs = tmp_path_factory.mktemp("labelled"), []
    for n in range(3):
        rgb = painted(BLUE, (disc(80, 90, 40 + n), RUST), (disc(230, 130, 50), (70, 140, 70)))
        truth = np.uint8(disc(85, 90, 35) + 2 * disc(230, 130, 52 + n))
        truth[disc(80, 90, 9)], truth[:9] = 2, 255
        save(rgb, folder / f"images/{n}.png"), save(truth, folder / f"masks/{n}.png")
        pairs.append((truth[9:].ravel(), chromaseg.segment(rgb, TARGETS).labels[9:].ravel()))
    return (folder / "images", folder / "masks"), pairs


def test_classes_are_scored_as_scikit_learn_does(labelled, command):
    folders, pairs = labelled
    evaluation = chromaseg.evaluate(*folders, TARGETS)
    truth, found = np.hstack(pairs)
    assert_array_equal(evaluation.confusion, confusion_matrix(truth, found))
    f1s = [measures["f1"] for measures in evaluation.by_class.values()]
    assert f1s == pytest.approx(f1_score(truth, found, average=None))
    assert evaluation.pooled["f1"] == pytest.approx(
        f1_score(truth, found, labels=[1, 2], average="micro")
    )
    errors = [np.mean(found == 2) - np.mean(truth == 2) for truth, found in pairs]
    interval = stats.ttest_1samp(errors, 0).confidence_interval()
    assert evaluation.cover["green"].bias == pytest.approx((np.mean(errors), *interval))

    words = ["evaluate", *folders, "-t", TARGETS[0], "-t", "green"]
    assert json.loads(command(*words, "--json")[1]) == evaluation.as_dict()
    assert "Cover of green: bias -" in (output := command(*words)[1])
    assert "class green" in output


def test_classes_name_the_values_in_the_masks(labelled, command):
    folders, _ = labelled
    status, output, _ = command(
        "evaluate", *folders, "-t", "green", "--classes", "a=0,b=1,green=2", "--json"
    )
    whole = chromaseg.evaluate(*folders, TARGETS).by_class["green"]
    assert (status, json.loads(output)["pooled"]) == (0, pytest.approx(whole))
    assert command("evaluate", *folders, "--classes", "a=0,b")[0] == 2
    with pytest.raises(InputError, match="no mask value for the target's class 'green'"):
        chromaseg.evaluate(*folders, "green", classes={"a": 0, "gren": 2})
    with pytest.warns(UserWarning, match="no mask holds the class green"):
        chromaseg.evaluate(*folders, "green", classes={"a": 0, "green": 5})


def test_the_intervals_hold_the_truth_about_95_times_in_100():
    rng, held = np.random.default_rng(0), []
    for _ in range(1000):
        true = rng.uniform(0.1, 0.3, 30)
        bias, relative = CoverError.of(true + rng.normal(0, 0.02, 30), true)
        held.append(
            (bias.low < 0 < bias.high, relative.low < 0.1 * (2 / np.pi) ** 0.5 < relative.high)
        )
    assert np.mean(held, axis=0) == pytest.approx([0.95, 0.95], abs=0.025)
    assert CoverError.of([0.25], [0]) == ((0.25, None, None), None)
