"""Remakes the pictures in images/ from real models. Run it with ./dev screenshots."""

import os
import subprocess
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
MODELS = {
    "gpt2": "openai-community/gpt2",
    "resnet18": "timm/resnet18.a1_in1k",
    "distilbert": "distilbert/distilbert-base-uncased",
    "sst2": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
}
SHOTS = {
    "distribution": "gpt2.safetensors --select h.0.mlp.c_fc.weight --theme light",
    "values": "gpt2.safetensors --select wpe.weight --view values --theme dark",
    "image": "resnet18.safetensors --select conv1.weight --view image --theme light",
    "overview": "gpt2.safetensors --select h --theme light",
    "divergence": "reference.safetensors port.safetensors --theme dark",
    "errors": "reference.safetensors port.safetensors --view errors --theme light",
    "fine-tune": "distilbert.safetensors sst2.safetensors --theme light",
}


def main() -> None:
    images = ROOT / "docs/images"
    images.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        for name, model in MODELS.items():
            Path(work, f"{name}.safetensors").symlink_to(hf_hub_download(model, "model.safetensors"))
        for sample in (ROOT / "resources/samples").glob("*.safetensors"):
            Path(work, sample.name).symlink_to(sample)
        folders = {f"XDG_{kind}": work for kind in ("CONFIG_HOME", "CACHE_HOME", "RUNTIME_DIR")}
        for name, arguments in SHOTS.items():
            path = images / f"{name}.png"
            command = ["tensorloupe", *arguments.split(), "--screenshot", str(path)]
            subprocess.run(command, cwd=work, env=os.environ | folders | {"QT_QPA_PLATFORM": "offscreen"}, check=True)
            Image.open(path).convert("RGB").save(path, optimize=True)


if __name__ == "__main__":
    main()
