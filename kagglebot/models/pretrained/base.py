"""What pretrained models share: weights that are named on Hugging Face, or lie in a folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ClassVar

from kagglebot.models.base import Model

_WANTED = {
    "allow_patterns": ["*.json", "*.safetensors", "*.txt", "*.model"],
    "ignore_patterns": ["onnx/*", "openvino/*"],
}
"""Neither pickles nor code, which could run anything."""
_SECONDS_TO_ANSWER = 10


class Pretrained(Model):
    uses_accelerator: ClassVar[bool] = True
    package: ClassVar[str]
    """The module that loads its weights."""
    usual_weights: ClassVar[tuple[str, str]]
    """On a CPU, and on an accelerator."""

    weights: str | None = None

    @contextmanager
    def loading(self) -> Iterator[Path]:
        """Yields the weights' folder."""
        assert self.weights, "the run settles them"
        try:
            yield stored_weights(self.weights) or download_weights(self.weights)
        except OSError as error:  # which would pass for a full disk, and end the run
            raise RuntimeError(f"its weights cannot be loaded ({error})") from error


def is_pretrained(params: Mapping[str, object]) -> bool:
    """Of a model that is known only by its recorded parameters."""
    return "weights" in params


def stored_weights(name: str) -> Path | None:
    from huggingface_hub import snapshot_download

    if Path(name).is_absolute():
        return Path(name)
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(name, local_files_only=True, **_WANTED))
        if any(folder.glob("*.safetensors")):  # a download that was cut lacks them
            return folder
    return None


def download_weights(name: str) -> Path:
    from huggingface_hub import model_info, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    files = model_info(name, timeout=_SECONDS_TO_ANSWER).siblings  # the download itself would wait for ever
    if not any(file.rfilename.endswith(".safetensors") for file in files):
        raise ValueError("it has no safetensors file")
    return Path(snapshot_download(name, **_WANTED))
