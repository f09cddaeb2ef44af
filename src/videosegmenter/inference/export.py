"""Writing a model as one ONNX file, which gets its name only after it has matched PyTorch."""

import json
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch

from videosegmenter.errors import UserError, require_extra
from videosegmenter.files import atomic
from videosegmenter.flow import DETAILED_METHOD, optical_flow
from videosegmenter.inference.checkpoint import FORMAT_VERSION
from videosegmenter.inference.graph import Step
from videosegmenter.inference.model import Model

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or else onnxruntime reports its use over the network

CHECKED_FRAMES = 10
TOLERANCE = 1e-3  # in any class's probability at any pixel
_LARGEST_FILE = 2**31 - 2**26  # protobuf's limit, less room for the graph


class Exported(NamedTuple):
    """The file's inputs with their shapes, and its largest difference from PyTorch in a probability."""

    inputs: dict[str, tuple[int, ...]]
    difference: float


def export(model: Model, path: Path, size: tuple[int, int]) -> Exported:
    """Write a model that is on the CPU, for frames that are already scaled to `size` (H, W)."""
    require_extra("onnx", "Export", "onnx", "onnxruntime", "onnxscript")
    if sum(weight.nbytes for weight in model.network.parameters()) > _LARGEST_FILE:
        raise UserError("The model's weights are over the 2 GB that one ONNX file can hold. Export a smaller model.")
    step = Step(model, size).eval()
    inputs = step.first_inputs()
    outputs = ["mask", "logits", *(f"next_{name}" for name in inputs if name.startswith("state"))]
    with _quiet_exporter(), torch.no_grad():
        program = torch.onnx.export(
            step, tuple(inputs.values()), input_names=list(inputs), output_names=outputs, verbose=False
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.model.metadata_props.update({key: json.dumps(value) for key, value in _metadata(model).items()})

    with atomic(path) as partial:
        program.save(partial, external_data=False)
        difference = _difference(model, partial, size)
        if not difference <= TOLERANCE:
            raise UserError(
                f"{path} was not written: its probabilities differ from PyTorch's by {difference:.2g}, and "
                f"{TOLERANCE} is allowed. Check that the weights are finite, and that no component keeps its own state."
            )
    return Exported({name: tuple(value.shape) for name, value in inputs.items()}, difference)


def _metadata(model: Model) -> dict[str, object]:
    spec = model.spec
    return {
        "format_version": FORMAT_VERSION,
        **spec.model_dump(include={"class_names", "palette", "short_side", "window", "stride"}),
        **spec.architecture.model_dump(include={"mean", "std"}),
        "flow": DETAILED_METHOD if model.network.needs_flow else None,
    }


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """Hide PyTorch's notes to its own developers. The comparison afterwards is what vouches for the file."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def _pan(size: tuple[int, int]) -> Iterator[np.ndarray]:
    """Yield frames that drift over coloured blobs, slowly enough that a stream sees no cut."""
    height, width = size
    blobs = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    scene = cv2.resize(blobs, (width, height), interpolation=cv2.INTER_CUBIC)
    for number in range(CHECKED_FRAMES):
        yield np.roll(scene, number * max(width // 50, 1), axis=1)


def _difference(model: Model, path: Path, size: tuple[int, int]) -> float:
    """Run the file with its state fed back, beside the stream that `predict` uses."""
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
    state = {item.name: np.zeros(item.shape, np.float32) for item in session.get_inputs() if "state" in item.name}
    stream, previous, differences = model.stream(short_side=min(size)), None, []
    for frame in _pan(size):
        feed = {"frame": frame, **state}
        if model.network.needs_flow:
            feed["flow"] = optical_flow(frame, frame if previous is None else previous)
        _, logits, *following = session.run(None, feed)
        state, previous = dict(zip(state, following, strict=True)), frame
        probabilities = torch.from_numpy(logits).softmax(dim=0).permute(1, 2, 0).numpy()
        differences.append(np.abs(probabilities - stream.probabilities(frame)).max())
    return float(np.max(differences))
