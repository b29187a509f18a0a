"""Usage: python -m training MODEL DATA. Replaces the model in the package."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from chromaseg.nn import backbone, encoders
from chromaseg.nn.layers import write_network
from chromaseg.pipeline.proposals import RANKER
from chromaseg.region_merging.graph import CONTOURS
from chromaseg.targets.catalog import DATA, load_builtin
from training import recipes

TARGETS = {
    "skin": (recipes.skin_prior, recipes.skin_target),
    "vegetation": (recipes.vegetation_prior, recipes.vegetation_target),
    "object": (recipes.object_prior, recipes.object_target),
}
NETWORKS = {
    "clicks": (recipes.click_ranker, RANKER),
    "contours": (recipes.contour_network, CONTOURS),
    "backbone": (recipes.backbone_network, backbone.NETWORK),
    "encoder": (recipes.encoder_network, encoders.NETWORK),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", choices=[*TARGETS, *NETWORKS])
parser.add_argument(
    "data", type=Path, help="the folder that holds skin/, targets/, pools/ and more"
)
parser.add_argument("--classifiers-only", action="store_true", help="keep the shipped network")
arguments = parser.parse_args()

with threadpool_limits(1):
    if arguments.model in NETWORKS:
        make_network, path = NETWORKS[arguments.model]
        write_network(make_network(arguments.data), path)
    else:
        make_prior, make_target = TARGETS[arguments.model]
        keep = arguments.classifiers_only
        prior = load_builtin(arguments.model).prior if keep else make_prior(arguments.data)
        make_target(arguments.data, prior).save(DATA / f"{arguments.model}.target")
