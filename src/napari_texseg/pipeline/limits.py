"""The sizes past which input is refused."""

MAX_CLASSES = 255
MAX_CLASS_ID = 2**32 - 1
MAX_PAINTED = 2**27  # pixels of one image
MAX_CHANNELS = 256
MAX_FEATURES = 2048
MAX_MODEL_BYTES = 256 * 2**20
