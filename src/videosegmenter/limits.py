"""Sizes past which input is refused. Each is well above what the public benchmarks need."""

MAX_CLASSES = 255  # masks are uint8, and 255 is void
MAX_CLIP_LENGTH = 64
MAX_CROP = 4096
MAX_PIXELS = 8192 * 8192  # in one frame
MAX_GRID = 2000  # runs in one sweep, seeds included
MAX_YAML_VALUES = 200_000  # in one file
