"""Fetch a Hugging Face checkpoint and load it into torch. Its own code is never run."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from huggingface_hub.errors import HfHubHTTPError, HFValidationError

from nyc3dgeo.errors import ModelError

_RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


def fetch(source: str, announce: Callable[[str], None]) -> Path:
    """The checkpoint's folder, downloaded unless it is local or in the hub's cache."""
    if Path(source).is_dir():
        return Path(source)
    for weights in ("model.safetensors", "pytorch_model.bin"):
        found = [
            huggingface_hub.try_to_load_from_cache(source, name)
            for name in (weights, "config.json", "preprocessor_config.json")
        ]
        if all(isinstance(path, str) for path in found):
            return Path(str(found[0])).parent
    announce(f"Downloading {source} from Hugging Face...")
    try:
        huggingface_hub.hf_hub_download(source, "config.json")
        for weights in ("*.safetensors", "pytorch_model*.bin"):
            patterns = ["*.json", weights]
            folder = Path(huggingface_hub.snapshot_download(source, allow_patterns=patterns))
            if any(folder.glob(weights)):
                break
    except Exception as error:  # The hub passes on whatever its HTTP client raises.
        raise _download_error(source, error) from error
    return folder


def _download_error(name: str, error: Exception) -> ModelError:
    answers = [cause for cause in (error, error.__cause__) if isinstance(cause, HfHubHTTPError)]
    refused = any(answer.response.status_code in (401, 403, 404) for answer in answers)
    if refused or isinstance(error, HFValidationError):
        return ModelError(
            f"{name} is not a folder here, and Hugging Face offers no such model. Check the "
            "spelling; for a private or gated model, sign in with `hf auth login`."
        )
    return ModelError(
        f"{name} cannot be downloaded from Hugging Face ({first_line(error.__cause__ or error)}). "
        "Check the network and try again, or copy the `models` folder under NYC3DGEO_HOME from a "
        "machine that has run it."
    )


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")


def read_preprocessing(folder: Path) -> dict[str, Any]:
    """The image processor's settings, read directly because its class needs torchvision."""
    path = folder / "preprocessor_config.json"
    return json.loads(path.read_text()) if path.is_file() else {}


def read_config(source: str, folder: Path) -> Any:
    model_type = json.loads((folder / "config.json").read_text()).get("model_type")
    if model_type not in transformers.CONFIG_MAPPING:
        raise ModelError(
            f"{source} is a model of type {model_type!r}, which transformers does not know, and "
            "code that comes with a model is never run. Upgrade transformers or choose another."
        )
    return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def load(source: str, folder: Path, config: Any, auto_class: Any) -> torch.nn.Module:
    """The model in float32, with every weight taken from the checkpoint."""
    renames = _replace_timm_resnet(config)
    transformers.logging.set_verbosity_error()  # what matters in its report is checked below
    transformers.logging.disable_progress_bar()
    model, report = auto_class.from_pretrained(
        folder,
        config=config,
        key_mapping=renames or None,
        dtype=torch.float32,
        trust_remote_code=False,
        output_loading_info=True,
    )
    missing = sorted(key for key in report["missing_keys"] if "num_batches_tracked" not in key)
    if missing:
        raise ModelError(
            f"{source} lacks {len(missing)} of its weights, such as {missing[0]}, so its output "
            "would be random. Give a complete checkpoint of a trained model."
        )
    return model.eval()


def _replace_timm_resnet(config: Any) -> dict[str, str]:
    """Swap timm's ResNet for transformers' identical one; returns the weights' new names."""
    backbone = getattr(config, "backbone_config", None)
    if (
        getattr(backbone, "model_type", None) != "timm_backbone"
        or getattr(backbone, "backbone", None) not in _RESNET_DEPTHS
        or getattr(config, "dilation", False)
    ):
        return {}
    assert backbone is not None
    config.backbone_config = transformers.ResNetConfig(
        depths=_RESNET_DEPTHS[backbone.backbone], out_indices=list(backbone.out_indices)
    )
    renames = {
        r"\.model\.conv1\.": ".model.embedder.embedder.convolution.",
        r"\.model\.bn1\.": ".model.embedder.embedder.normalization.",
    }
    block_parts = {
        r"downsample\.0": "shortcut.convolution",
        r"downsample\.1": "shortcut.normalization",
    }
    for layer in range(3):
        block_parts[f"conv{layer + 1}"] = f"layer.{layer}.convolution"
        block_parts[f"bn{layer + 1}"] = f"layer.{layer}.normalization"
    for stage in range(4):
        for old, new in block_parts.items():
            renames[rf"\.layer{stage + 1}\.(\d+)\.{old}\."] = (
                rf".encoder.stages.{stage}.layers.\1.{new}."
            )
    return renames
