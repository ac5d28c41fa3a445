"""The cache of converted models: each is converted once, by a process of its own."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock, Timeout

from nyc3dgeo.detect.perceptron import read_adapter
from nyc3dgeo.errors import ModelError
from nyc3dgeo.home import home
from nyc3dgeo.progress import say

# Raise it when a conversion or the preprocessing changes what comes out.
_VERSION = 5

# What a model is converted for: detecting if None, the heads in a file, or giving its patch tokens.
type Use = Path | str | None
PATCHES = "--patches"

NETWORK_FILE = "network.xml"
SETTINGS_FILE = "settings.json"
# The converter leaves its message for the user here when it fails.
ERROR_FILE = "error.txt"

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_CHECKPOINT_SUFFIXES = (".json", ".safetensors", ".bin")
_QUIET_AND_PRIVATE = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    # Without this, transformers asks a service on the hub to convert old checkpoints.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
}


def fingerprint(name_or_folder: str | Path, use: Use = None) -> str:
    """Names a model without loading it: a folder by its content, a hub model by its name."""
    digest = hashlib.sha256(str(_VERSION).encode())
    if use == PATCHES:
        digest.update(PATCHES.encode())
    for array in read_adapter(use).values() if isinstance(use, Path) else ():
        digest.update(array.tobytes())
    source = resolve(name_or_folder)
    if isinstance(source, str):
        digest.update(source.encode())
        return digest.hexdigest()[:16]
    try:
        for path in sorted(source.iterdir()):
            if path.suffix in _CHECKPOINT_SUFFIXES and path.is_file():
                with path.open("rb") as file:
                    digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise ModelError(
            f"{error.filename} cannot be read ({error.strerror}). Check its permissions."
        ) from error
    return digest.hexdigest()[:16]


def converted(name_or_folder: str | Path, use: Use = None) -> Path:
    """The folder that holds the conversion of a detector or of the encoder.

    It appears whole or not at all.
    """
    source = resolve(name_or_folder)
    folder = home() / "models" / f"{Path(source).name}-{fingerprint(source, use)}"
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{folder}.lock")
        try:
            lock.acquire(timeout=1)
        except Timeout:
            say(f"Waiting for another process to convert {source}...")
            lock.acquire()
        try:
            if not folder.is_dir():
                _convert(source, use, folder)
        finally:
            lock.release()
    except OSError as error:
        raise ModelError(
            f"The converted {source} cannot be stored in {folder.parent} ({error.strerror}). "
            "Set NYC3DGEO_HOME to a folder that you can write to and that has room."
        ) from error
    return folder


def resolve(name_or_folder: str | Path) -> Path | str:
    """A checkpoint's folder as a `Path`, or its name on the hub as a `str`."""
    path = Path(name_or_folder).expanduser()
    if (path / "config.json").is_file():
        return path.resolve()
    if path.exists() or not _HUB_NAME.fullmatch(str(name_or_folder)):
        raise ModelError(
            f"{name_or_folder} is neither a folder with a config.json nor a model's name on "
            "Hugging Face. Give a folder written by save_pretrained, or a name such as "
            "facebook/detr-resnet-50."
        )
    return str(name_or_folder)


def _convert(source: Path | str, use: Use, folder: Path) -> None:
    """Run the converter apart, so that torch's memory and the libraries' chatter stay there."""
    prefix = f".partial-{folder.name}-"
    for interrupted in folder.parent.iterdir():
        if interrupted.name.startswith(prefix):
            shutil.rmtree(interrupted, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=folder.parent) as scratch:
        draft, log = Path(scratch) / "model", Path(scratch) / "log.txt"
        draft.mkdir()
        command = [sys.executable, "-P", "-m", "nyc3dgeo.detect.convert", source, draft]
        command += [use] if use else []
        search_path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        with (
            log.open("w") as chatter,
            subprocess.Popen(
                [str(part) for part in command],
                env=os.environ | _QUIET_AND_PRIVATE | search_path,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=chatter,
                text=True,
            ) as converter,
        ):
            for line in converter.stdout or ():
                say(line.rstrip())
        if (draft / ERROR_FILE).is_file():
            raise ModelError((draft / ERROR_FILE).read_text())
        if converter.returncode != 0:
            last_words = log.read_text(errors="replace").strip().splitlines()[-1:]
            raise ModelError(
                f"Converting {source} stopped with status {converter.returncode} "
                f"({''.join(last_words) or 'no message'}). Check that 2 GB of memory is free and "
                "that torch and transformers are installed, then try again."
            )
        draft.rename(folder)
