"""Which devices to use, and at what precision."""

from typing import Literal

import torch

from videosegmenter.errors import UserError

Accelerator = Literal["auto", "cpu", "gpu", "cuda"]
Devices = Literal["auto"] | int | list[int]


def choose_devices(accelerator: Accelerator = "auto", devices: Devices = "auto") -> list[torch.device]:
    """Read Lightning's two settings. On a CPU, a count is a number of processes."""
    visible = 0 if accelerator == "cpu" else torch.cuda.device_count()
    if accelerator in ("gpu", "cuda") and not visible:
        raise UserError("trainer.accelerator asks for a GPU, but PyTorch sees none. Use --trainer.accelerator cpu.")
    if devices == "auto" or devices == -1:
        devices = visible or 1
    numbers = list(range(devices)) if isinstance(devices, int) else devices
    if not numbers or min(numbers) < 0 or (visible and max(numbers) >= visible):
        raise UserError(f"trainer.devices {devices} does not name devices that are here ({visible} GPUs). Use 'auto'.")
    return [torch.device("cuda", number) if visible else torch.device("cpu") for number in numbers]


def device_name(device: torch.device) -> str:
    """Describe a device for a table of timings."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else f"CPU, {torch.get_num_threads()} threads"


def mixed_dtype(device: torch.device) -> torch.dtype | None:
    """Return the default autocast type: bf16 on a GPU that has it, else fp16, and none on a CPU."""
    if device.type != "cuda":
        return None
    return torch.bfloat16 if torch.cuda.get_device_capability(device)[0] >= 8 else torch.float16
