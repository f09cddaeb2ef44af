"""What each score is called in tables."""

TITLES = {  # in the order of printing
    "miou": "mIoU",
    "tc": "TC",
    "mvc8": "mVC8",
    "mvc16": "mVC16",
    "mvc8_strict": "mVC8, right class",
    "mvc16_strict": "mVC16, right class",
    "macc": "mean accuracy",
    "pixel_accuracy": "pixel accuracy",
    "iiou": "iIoU",
    "category_miou": "category mIoU",
    "category_iiou": "category iIoU",
    **{f"{measure}_{kind}": f"{measure.upper()} {kind}" for measure in "jf" for kind in ("mean", "recall", "decay")},
    "t_mean": "T mean",
    "tc_pairs": "frame pairs for TC",
}
