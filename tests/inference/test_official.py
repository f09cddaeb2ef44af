import pickle

import layouts
import numpy as np
import pytest
import torch
import torch.nn.functional as F
import yaml
from tiny import QUICK

import videosegmenter

DIM, PATCH, CROP = 64, 8, 32


def write_official(folder, decoder="linear", classes=19, distilled=False, dataset="cityscapes", **changes):
    """Write both files with the keys that the official trainer uses, and return the weights."""
    tokens = 1 + distilled + (CROP // PATCH) ** 2
    tensors = {"encoder.cls_token": (1, 1, DIM), "encoder.pos_embed": (1, tokens, DIM)}
    layers = {"encoder.patch_embed.proj": (DIM, 3, PATCH, PATCH), "encoder.norm": (DIM,), "encoder.head": (1000, DIM)}
    if distilled:
        tensors["encoder.dist_token"], layers["encoder.head_dist"] = (1, 1, DIM), (1000, DIM)
    if decoder == "linear":
        layers["decoder.head"] = (classes, DIM)
    else:
        tensors |= {
            "decoder.cls_emb": (1, classes, DIM),
            "decoder.proj_patch": (DIM, DIM),
            "decoder.proj_classes": (DIM, DIM),
        }
        layers |= {"decoder.proj_dec": (DIM, DIM), "decoder.decoder_norm": (DIM,), "decoder.mask_norm": (classes,)}
    block = {"norm1": (DIM,), "norm2": (DIM,), "attn.qkv": (3 * DIM, DIM), "attn.proj": (DIM, DIM)}
    block |= {"mlp.fc1": (4 * DIM, DIM), "mlp.fc2": (DIM, 4 * DIM)}
    for part in ("encoder", "decoder")[: 1 + (decoder != "linear")]:
        layers |= {f"{part}.blocks.0.{name}": shape for name, shape in block.items()}
    for name, shape in layers.items():
        tensors |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    torch.manual_seed(0)
    weights = {key: 0.1 * torch.randn(shape) + ("norm" in key and "weight" in key) for key, shape in tensors.items()}
    torch.save({"model": weights, "n_cls": classes, "epoch": 3, "optimizer": {"state": {}}}, folder / "checkpoint.pth")

    net = {"image_size": (CROP, CROP), "patch_size": PATCH, "d_model": DIM, "n_heads": 1, "n_layers": 1}
    net |= {"n_cls": classes, "normalization": "deit" if distilled else "vit", "distilled": distilled, "dropout": 0.0}
    variant = {
        "net_kwargs": net | {"decoder": {"name": decoder, "n_layers": 1}} | changes,
        "inference_kwargs": {"im_size": CROP, "window_size": CROP, "window_stride": 24},
        "dataset_kwargs": {"dataset": dataset, "split": "train"},
    }
    (folder / "variant.yml").write_text(yaml.dump(variant))  # with the tuple's Python tag
    return weights


def reference_logits(weights, image):
    """Segmenter on one normalised crop (1, 3, H, W), written from its description with none of our modules."""

    def layer(name):
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def norm(x, name):
        return F.layer_norm(x, x.shape[-1:], *layer(name))

    def block(x, name):
        q, k, v = F.linear(norm(x, f"{name}.norm1"), *layer(f"{name}.attn.qkv")).chunk(3, dim=-1)
        x = x + F.linear((q @ k.mT / DIM**0.5).softmax(-1) @ v, *layer(f"{name}.attn.proj"))
        hidden = F.gelu(F.linear(norm(x, f"{name}.norm2"), *layer(f"{name}.mlp.fc1")))
        return x + F.linear(hidden, *layer(f"{name}.mlp.fc2"))

    prefix = [weights[key] for key in ("encoder.cls_token", "encoder.dist_token") if key in weights]
    patches = F.conv2d(image, *layer("encoder.patch_embed.proj"), stride=PATCH).flatten(2).mT
    x = torch.cat([*prefix, patches], dim=1) + weights["encoder.pos_embed"]
    x = norm(block(x, "encoder.blocks.0"), "encoder.norm")[:, len(prefix) :]
    if "decoder.cls_emb" in weights:
        count = x.shape[1]
        x = torch.cat([F.linear(x, *layer("decoder.proj_dec")), weights["decoder.cls_emb"]], dim=1)
        x = norm(block(x, "decoder.blocks.0"), "decoder.decoder_norm")
        places, classes = x[:, :count] @ weights["decoder.proj_patch"], x[:, count:] @ weights["decoder.proj_classes"]
        scores = norm(F.cosine_similarity(places[:, :, None], classes[:, None], dim=-1), "decoder.mask_norm")
    else:
        scores = F.linear(x, *layer("decoder.head"))
    return F.interpolate(scores.mT.unflatten(2, (CROP // PATCH, -1)), CROP, mode="bilinear")


@pytest.fixture
def convert(vseg, tmp_path):
    return lambda *args: vseg("import", tmp_path / "checkpoint.pth", "--out", tmp_path / "run", *args)


@pytest.mark.parametrize(
    ("decoder", "classes", "distilled"),
    [("linear", 19, False), ("linear", 5, True), ("mask_transformer", 19, False), ("mask_transformer", 2, True)],
)
def test_an_imported_model_gives_the_reference_probabilities(convert, tmp_path, decoder, classes, distilled):
    weights = write_official(tmp_path, decoder, classes, distilled)
    assert convert().status == 0
    image = np.random.default_rng(0).integers(0, 256, (CROP, 56, 3), np.uint8)
    mean, std = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)) if distilled else (0.5, 0.5)
    normalised = torch.tensor((image / 255 - mean) / std).float().permute(2, 0, 1)[None]
    left, right = (reference_logits(weights, normalised[..., start : start + CROP]) for start in (0, 24))
    logits = torch.cat([left[..., :24], (left[..., 24:] + right[..., :8]) / 2, right[..., 8:]], dim=-1)
    ours = videosegmenter.load(tmp_path / "run", "cpu").probabilities(image)
    np.testing.assert_allclose(ours, logits[0].softmax(0).permute(1, 2, 0), atol=1e-4)


def test_an_imported_model_is_scored_and_serves_as_a_baseline(vseg, convert, tmp_path):
    weights = write_official(tmp_path, "mask_transformer")
    convert()
    data = ["--data.root", layouts.cityscapes(tmp_path / "data")]
    assert "sidewalk" in vseg("evaluate", tmp_path / "run", *data, "--json").json()["iou"]
    small = ["--model.predictor_layers", 1, "--model.corrector_layers", 1, "--out", tmp_path / "video", *QUICK]
    result = vseg("fit", "--config", "cityscapes/videosegmenter", "--baseline", tmp_path / "run", *data, *small)
    assert result.status == 0, result.err
    trained = videosegmenter.load(tmp_path / "video", "cpu").network.state_dict()
    assert torch.equal(trained["decoder.cls_emb"], weights["decoder.cls_emb"])


def test_other_datasets_have_numbered_classes_or_the_listed_ones(vseg, convert, tmp_path):
    write_official(tmp_path, classes=3, dataset="ade20k")
    (tmp_path / "classes.yaml").write_text("classes: [道路, ciel]", encoding="utf-8")
    assert "3 classes, and --classes lists 2" in convert("--classes", tmp_path / "classes.yaml").err
    (tmp_path / "classes.yaml").write_text("classes: [道路, ciel, tree]", encoding="utf-8")
    convert("--classes", tmp_path / "classes.yaml")
    assert videosegmenter.load(tmp_path / "run").class_names == ["道路", "ciel", "tree"]
    vseg("import", tmp_path / "checkpoint.pth", "--out", tmp_path / "plain")
    assert videosegmenter.load(tmp_path / "plain").class_names == ["class 0", "class 1", "class 2"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"n_layers": 2}, "encoder.blocks.1.attn.proj.bias is absent"),
        ({"n_cls": 7}, "decoder.head.bias is [19], but should be [7]"),
        ({"n_heads": 2}, "No ViT size has d_model 64 and n_heads 2"),
        ({"normalization": "other"}, "net_kwargs.normalization"),
        ({"decoder": "deeplab_dec"}, "'deeplab_dec' is not Segmenter's"),
    ],
)
def test_a_variant_that_does_not_fit_is_named(convert, tmp_path, changes, reason):
    write_official(tmp_path, **changes)
    result = convert()
    assert result.status == 2
    assert "variant.yml" in result.err
    assert reason in result.err
    assert not (tmp_path / "run").exists()


def test_missing_files_and_existing_runs_are_refused(convert, tmp_path):
    assert "checkpoint.pth is not a file" in convert().err
    write_official(tmp_path)
    moved = (tmp_path / "variant.yml").rename(tmp_path / "other.yml")
    assert "variant.yml is missing" in convert().err
    assert convert("--variant", moved).status == 0
    assert "already holds a run" in convert("--variant", moved).err


@pytest.mark.parametrize("name", ["checkpoint.pth", "variant.yml"])
def test_neither_file_can_run_code(convert, tmp_path, name):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    write_official(tmp_path)
    (tmp_path / name).write_bytes(pickle.dumps(Payload(), 2) if name.endswith("pth") else yaml.dump(Payload()).encode())
    result = convert()
    assert result.status == 2
    assert name in result.err
    assert not (tmp_path / "ran").exists()
