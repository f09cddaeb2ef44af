"""The schema of an experiment. It holds plain values and registered names only, so it cannot run code."""

import math
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from videosegmenter.data.config import DataConfig
from videosegmenter.errors import UserError
from videosegmenter.inference.devices import Accelerator, Devices
from videosegmenter.models.architecture import ModelConfig


class Section(BaseModel, extra="forbid", allow_inf_nan=False):
    """A part of the config in which an unknown key is an error."""


class OptimizerConfig(Section):
    """The optimiser, and its polynomial decay."""

    name: Literal["sgd", "adam", "adamw"] = "adamw"
    lr: PositiveFloat = 1e-3
    encoder_lr: PositiveFloat | None = None  # by default `lr`
    momentum: float = Field(0.9, gt=0, lt=1)  # Nesterov's, or Adam's first beta
    weight_decay: NonNegativeFloat = 0.0  # of matrices and kernels only
    warmup_steps: NonNegativeInt = 0
    power: NonNegativeFloat = 0.9
    min_lr: NonNegativeFloat = 0.0


class LossConfig(Section):
    """Terms beside the cross-entropy. A temporal module adds its own."""

    iou_weight: NonNegativeFloat = 0.0  # of one minus the soft IoU, which counts small classes as much as large ones
    pretrain_share: float = Field(0.0, ge=0, le=1)  # of the steps, at the start, that train without labels
    joint: bool = True  # whether the temporal module's terms go on after that

    def pretrain_steps(self, total: int) -> int:
        """Count the steps without labels."""
        return round(self.pretrain_share * total)


class TrainerConfig(Section):
    """Lightning's `Trainer` settings, under Lightning's names. A step is one step of the optimiser."""

    max_steps: int | None = Field(None, ge=-1)
    max_epochs: NonNegativeInt | None = None
    limit_train_batches: PositiveInt | PositiveFloat | None = None  # steps to an epoch, or a share of them
    precision: Literal["auto", 32, "32", "32-true", "bf16-mixed", "16-mixed"] = "auto"
    gradient_clip_val: NonNegativeFloat | None = None

    accelerator: Accelerator = "auto"
    devices: Devices = "auto"
    num_nodes: PositiveInt = 1  # more than one needs torchrun
    strategy: Literal["auto", "ddp", "ddp_spawn", "ddp_find_unused_parameters_true"] = "auto"
    accumulate_grad_batches: PositiveInt | None = None  # parts of each device's share; by default as memory requires
    gradient_checkpointing: bool | None = None  # by default as memory requires
    compile: bool = False  # each transformer block, by torch.compile
    deterministic: bool | Literal["warn"] | None = None
    benchmark: bool | None = None
    detect_anomaly: bool = False
    profiler: Literal["simple", "advanced", "pytorch"] | None = None

    val_check_interval: PositiveInt | PositiveFloat | None = None  # steps, or a share of an epoch
    check_val_every_n_epoch: PositiveInt | None = None
    limit_val_batches: NonNegativeInt | NonNegativeFloat | None = None  # stretches of video in mid-training validation
    num_sanity_val_steps: NonNegativeInt = 0
    log_every_n_steps: PositiveInt = 20
    checkpoint_minutes: NonNegativeFloat = 5.0
    enable_progress_bar: bool = True
    enable_model_summary: bool = False

    @model_validator(mode="after")
    def _tidy(self) -> Self:
        self.max_steps = None if self.max_steps == -1 else self.max_steps
        self.precision = "32-true" if self.precision in (32, "32") else self.precision
        if self.max_steps is None and self.max_epochs is None:
            raise UserError("The run has no length. Set trainer.max_steps or trainer.max_epochs.")
        return self

    def epoch_steps(self, steps_in_data: float) -> float:
        """Apply `limit_train_batches` to the steps of one pass over the data."""
        limit = self.limit_train_batches or 1.0
        return min(limit, steps_in_data) if isinstance(limit, int) else limit * steps_in_data

    def total_steps(self, epoch_steps: float) -> int:
        """Return the length of the run. With both limits set, the first to be reached counts."""
        by_epochs = None if self.max_epochs is None else math.ceil(self.max_epochs * epoch_steps)
        return min(steps for steps in (self.max_steps, by_epochs) if steps is not None)

    def validation_steps(self, epoch_steps: float) -> int | None:
        """Return the steps between validations. By default a long run has four in all, a short one only its last."""
        if self.limit_val_batches == 0:
            return None
        if isinstance(self.val_check_interval, int):
            return self.val_check_interval
        if epochs := self.val_check_interval or self.check_val_every_n_epoch:
            return math.ceil(epochs * epoch_steps)
        return max(math.ceil(self.total_steps(epoch_steps) / 4), 5000)


RECIPE_TRAINER_KEYS = {"max_steps", "max_epochs", "limit_train_batches", "precision", "gradient_clip_val"}
# A recipe leaves these out, so that a run which was stored without them keeps its key.
UNSAID_IF_OFF = (("model", "select", False), ("model", "output_smoothing", 0.0), ("data", "distractors", 0.0))


class BaselineConfig(Section):
    """Where a video model's frame model comes from. The sections override those of the frame experiment."""

    run: str | None = None
    experiment: str | None = None
    seed: NonNegativeInt | None = None
    model: dict[str, Any] = {}
    data: dict[str, Any] = {}
    optimizer: dict[str, Any] = {}
    loss: dict[str, Any] = {}
    trainer: dict[str, Any] = {}


class WandbConfig(Section):
    """Weights & Biases. By default it is used inside a sweep and nowhere else."""

    mode: Literal["online", "offline", "disabled"] | None = None
    project: str = "videosegmenter"
    entity: str | None = None


class Config(Section):
    """One run."""

    seed: int = Field(0, ge=0, lt=2**32)
    init: str | None = None  # a run to fine-tune
    model: ModelConfig = Field({}, validate_default=True)
    data: DataConfig
    optimizer: OptimizerConfig = OptimizerConfig()
    loss: LossConfig = LossConfig()
    trainer: TrainerConfig = Field({}, validate_default=True)
    baseline: BaselineConfig = BaselineConfig()
    wandb: WandbConfig = WandbConfig()

    @model_validator(mode="after")
    def _clips_fit_the_model(self) -> Self:
        data = self.data
        if not self.model.selects:
            data.distractors = 0.0
        elif data.distractors and data.history != "video":
            raise UserError("data.distractors needs data.history video. Set that, or set data.distractors to 0.")
        if self.model.temporal is None:
            data.clip_length, data.annotated_position, data.clip_every, data.history = 1, -1, 1, "real"
            data.max_gap, self.loss = None, LossConfig(iou_weight=self.loss.iou_weight)
            if self.baseline.run:
                raise UserError("--baseline is for video models. To fine-tune a frame model from a run, use --init.")
        elif data.before == 0:
            raise UserError(
                "A video model needs a frame before the annotated one. "
                "Set data.clip_length to 2 or more, and data.annotated_position to 1 or more."
            )
        data.annotated_position = data.before if data.after else -1
        return self

    def recipe(self) -> dict[str, Any]:
        """Return the settings that decide the result, without those that say where and how it is computed."""
        recipe = self.model_dump(mode="json", include={"seed", "model", "optimizer", "loss"})
        recipe["data"] = self.data.model_dump(mode="json", exclude={"root", "num_workers"})
        recipe["trainer"] = self.trainer.model_dump(mode="json", include=RECIPE_TRAINER_KEYS)
        for section, key, off in UNSAID_IF_OFF:
            if recipe[section].get(key) == off:
                del recipe[section][key]
        return recipe
