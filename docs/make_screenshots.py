"""Remakes the pictures in images/ from real models. Run it with ./dev screenshots.

The picture of a quantized model needs a GGUF from llama.cpp. Run its convert_hf_to_gguf.py on SmolLM2-135M-Instruct
with `--outtype bf16`, then `llama-quantize IN OUT Q4_K_M`, and set TL_SAMPLE_GGUF to OUT.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbclient
import nbconvert
import nbformat
import torch
from huggingface_hub import hf_hub_download
from peft import LoraConfig, get_peft_model
from PIL import Image, ImageGrab
from transformers import AutoModelForCausalLM, AutoTokenizer

ROOT = Path(__file__).resolve().parent.parent
GPT2 = "openai-community/gpt2"
RESNET = "timm/resnet18.a1_in1k"
DISTILBERT = "distilbert/distilbert-base-uncased"
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHOTS = {
    "start": "--theme light",
    "distribution": f"{GPT2} --select h.0.mlp.c_fc.weight --theme light",
    "values": f"{GPT2} --select wpe.weight --view values --theme dark",
    "image": f"{RESNET} --select conv1.weight --view image --theme light",
    "pinned": f"{GPT2} --pin h.0.attn.c_proj.weight --pin h.11.mlp.c_fc.weight --theme dark",
    "overview": f"{GPT2} --select h --theme light",
    "divergence": "reference.safetensors port.safetensors --theme dark",
    "errors": "reference.safetensors port.safetensors --view errors --theme light",
    "following": "reference.safetensors followed.safetensors --select layers.3.activation --view curves --theme light",
    "fused": "reference.safetensors fused.npz --rules values.json --theme light",
    "fine-tune": f"{DISTILBERT} {SST2} --theme light",
    "timeline": "run --theme light",
    "update": f"{GPT2} --adapter lora --select h.5.attn.c_attn.weight --view update --theme dark",
    "quantized": f"{SMOL} model-Q4_K_M.gguf --theme light",
}


def train_adapter(folder: str) -> None:
    """A few steps on a page of the manual, which is enough to give the update a shape."""
    torch.manual_seed(0)
    config = LoraConfig(r=16, lora_alpha=32, target_modules=["c_attn"], fan_in_fan_out=True)
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(GPT2), config)
    tokens = AutoTokenizer.from_pretrained(GPT2)((ROOT / "docs/compare-two-dumps.md").read_text())["input_ids"]
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for batch in torch.tensor(tokens[: 30 * 64]).view(30, 1, 64):
        model(batch, labels=batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)


def picture_export_dialog(path: Path, work: str, environment: dict[str, str]) -> None:
    """No flag opens a dialog, so this needs a display of 1600 by 920."""
    with subprocess.Popen(["tensorloupe", "gpt2.safetensors", "--theme", "light"], cwd=work, env=environment) as window:
        # The first click selects all the layers, and the second is on the button Export.
        for x, y in (("100", "136"), ("493", "14")):
            time.sleep(4)
            subprocess.run(["xdotool", "mousemove", x, y, "click", "1"], check=True)
        time.sleep(4)
        ImageGrab.grab((290, 60, 1190, 720)).save(path, optimize=True)
        window.terminate()


def picture_notebook(path: Path, work: str) -> None:
    sources = [
        'import tensorloupe\ntensorloupe.diff("reference.safetensors", "port.safetensors")',
        'tensorloupe.stats("gpt2.safetensors", include="h.0.*.weight")',
    ]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]  # type: ignore[no-untyped-call]
    notebook = nbformat.v4.new_notebook(cells=cells)  # type: ignore[no-untyped-call]
    nbclient.execute(notebook, cwd=work)
    page, _ = nbconvert.HTMLExporter(template_name="lab").from_notebook_node(notebook)  # type: ignore[no-untyped-call]
    # The template's scripts would fetch libraries from the internet.
    Path(work, "notebook.html").write_text(re.sub(r"(?s)<script.*?</script>", "", page))
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking", "--window-size=1200,1350"]
    subprocess.run([*browser, f"--screenshot={path}", "notebook.html"], cwd=work, check=True, capture_output=True)


def main() -> None:
    images = ROOT / "docs/images"
    images.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        # A cache of its own, so that the start page lists these models and no others.
        Path(work, "hub").mkdir()
        for model in (GPT2, RESNET, DISTILBERT, SST2, SMOL):
            hf_hub_download(model, "config.json")
            folder = Path(hf_hub_download(model, "model.safetensors")).parents[2]
            Path(work, "hub", folder.name).symlink_to(folder)
        for sample in (ROOT / "resources/samples").glob("*.safetensors"):
            Path(work, sample.name).symlink_to(sample)
        subprocess.run(
            [sys.executable, ROOT / "resources/samples/fused_port.py", f"{work}/fused.npz", "--bug"], check=True
        )
        compiler = ["c++", "-std=c++17", "-I", f"{ROOT}/io/recorder/include", f"{ROOT}/resources/samples/port.cpp"]
        subprocess.run([*compiler, "-o", f"{work}/port"], check=True)
        following = ["followed.safetensors", "--bug", "--gelu-bug", "--follow", "reference.safetensors"]
        subprocess.run([f"{work}/port", *following], cwd=work, check=True)
        training = [sys.executable, f"{ROOT}/resources/samples/training_run.py", f"{work}/run"]
        subprocess.run([*training, f"{ROOT}/docs/compare-two-dumps.md", "spike"], check=True, capture_output=True)
        train_adapter(f"{work}/lora")
        Path(work, "values.json").write_text('{"tensorloupe_rules": 1, "match_values": true}')
        folders = {f"XDG_{kind}": work for kind in ("CONFIG_HOME", "CACHE_HOME", "RUNTIME_DIR")}
        folders["HF_HUB_CACHE"] = f"{work}/hub"
        if gguf := os.environ.get("TL_SAMPLE_GGUF"):
            Path(work, "model-Q4_K_M.gguf").symlink_to(Path(gguf).resolve())
        shutil.copy(hf_hub_download(GPT2, "model.safetensors"), f"{work}/gpt2.safetensors")
        picture_export_dialog(images / "export.png", work, os.environ | folders)
        picture_notebook(images / "notebook.png", work)
        for name, arguments in SHOTS.items():
            if name == "quantized" and not gguf:
                print("TL_SAMPLE_GGUF is not set, so quantized.png stays as it is.")
                continue
            path = images / f"{name}.png"
            command = ["tensorloupe", *arguments.split(), "--screenshot", str(path)]
            subprocess.run(command, cwd=work, env=os.environ | folders | {"QT_QPA_PLATFORM": "offscreen"}, check=True)
            Image.open(path).convert("RGB").save(path, optimize=True)


if __name__ == "__main__":
    main()
