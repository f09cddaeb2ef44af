"""Calling the official evaluators."""

from unittest import mock

import numpy as np


def cityscapes_scores(root, predictions):
    """Return what `cityscapesscripts` reports for the val split, under our keys and as percentages."""
    from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as script

    args = script.args
    args.quiet, args.JSONOutput, args.predictionPath, args.predictionWalk = True, False, str(predictions), None
    truths = sorted(map(str, root.glob("gtFine/val/*/*_labelIds.png")))
    with mock.patch.object(np, "in1d", np.isin, create=True):  # NumPy 2.4 removed it
        result = script.evaluateImgLists([script.getPrediction(args, truth) for truth in truths], truths, args)
    averages = {
        "miou": "Classes",
        "iiou": "InstClasses",
        "category_miou": "Categories",
        "category_iiou": "InstCategories",
    }
    return {key: 100 * result[f"averageScore{name}"] for key, name in averages.items()} | {
        key: {name: 100 * value for name, value in result[scores].items() if not np.isnan(value)}
        for key, scores in {"iou": "classScores", "class_iiou": "classInstScores"}.items()
    }
