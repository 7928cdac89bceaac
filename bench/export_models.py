"""Write the benchmarks' large models as cases: export_models.py OUT --images FOLDER [MODEL...]

FOLDER has one ImageNet picture for each class, named by its number (`000.jpg`). No sample is in
both a case's calibration data and its test data. MobileNetV2 is untrained, and serves for cycles.
Whisper's encoder gets its speech from the program espeak-ng.
"""

import argparse
import io
import shutil
import subprocess
import wave
from functools import partial
from pathlib import Path
from typing import Any

import common
import huggingface_hub
import numpy as np
import timm
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image, ImageOps

CALIBRATION_IMAGES = 64
IMAGENET_STATISTICS = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
Statistics = tuple[tuple[float, ...], tuple[float, ...]]


def read_images(paths: list[Path], statistics: Statistics) -> NDArray[np.float32]:
    mean, deviation = np.array(statistics, np.float32)
    result = np.empty((len(paths), 1, 3, 224, 224), np.float32)
    for sample, path in zip(result, paths, strict=True):
        square = ImageOps.fit(Image.open(path).convert("RGB"), (256, 256))
        pixels = np.asarray(ImageOps.crop(square, 16), np.float32) / 255
        sample[0] = ((pixels - mean) / deviation).transpose(2, 0, 1)
    return result


def spread(items: list[Path], count: int) -> list[Path]:
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def write_classifier(
    case: Path, model: Any, images: Path, tests: int, statistics: Statistics = IMAGENET_STATISTICS
) -> None:
    paths = sorted(images.glob("*.jpg"))
    chosen = spread(paths, CALIBRATION_IMAGES)
    rest = spread([path for path in paths if path not in chosen], tests)
    calibration = read_images(chosen, statistics)
    np.savez(case / "calib.npz", input=calibration)
    np.savez(case / "test.npz", input=read_images(rest, statistics))
    np.save(case / "labels.npy", [int(path.stem) for path in rest])
    torch.onnx.export(
        model.eval(),
        (torch.from_numpy(calibration[0]),),
        case / "model.onnx",
        input_names=["input"],
        output_names=["logits"],
        opset_version=17,
        dynamo=False,
    )


def from_timm(name: str, case: Path, images: Path) -> None:
    write_classifier(case, timm.create_model(name, pretrained=True), images, tests=1000)


def mobilenet(case: Path, images: Path) -> None:
    torch.manual_seed(0)
    model = timm.create_model("mobilenetv2_100")
    # Without statistics of its own, an untrained network's activations fade to nothing.
    torch.optim.swa_utils.update_bn([torch.randn(8, 3, 224, 224)], model)
    write_classifier(case, model, images, tests=100)


def vit(case: Path, images: Path) -> None:
    model = transformers.ViTForImageClassification.from_pretrained(
        "google/vit-base-patch16-224", attn_implementation="eager"
    )
    write_classifier(case, model, images, tests=200, statistics=((0.5,), (0.5,)))


def minilm(case: Path, _images: Path) -> None:
    name = "Xenova/all-MiniLM-L6-v2"
    shutil.copyfile(huggingface_hub.hf_hub_download(name, "onnx/model.onnx"), case / "model.onnx")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    chosen = common.sentences(128)
    for file, part in (("calib.npz", chosen[:64]), ("test.npz", chosen[64:])):
        tokens = tokenizer(
            part, padding="max_length", max_length=128, truncation=True, return_token_type_ids=True
        )
        arrays: dict[str, Any] = {key: np.array(value)[:, None] for key, value in tokens.items()}
        np.savez(case / file, **arrays)


def speak(text: str, rate: int) -> NDArray[np.float64]:
    done = subprocess.run(["espeak-ng", "--stdout", text], capture_output=True, check=True)
    with wave.open(io.BytesIO(done.stdout)) as sound:
        step = sound.getframerate() / rate
        samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 2**15
    return np.interp(np.arange(0, len(samples), step), np.arange(len(samples)), samples)


def whisper(case: Path, _images: Path) -> None:
    name = "openai/whisper-tiny"
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
    rate = extractor.sampling_rate
    speech = [speak(sentence, rate) for sentence in common.sentences(16)]
    features = extractor(speech, sampling_rate=rate, return_tensors="np").input_features[:, None]
    np.savez(case / "calib.npz", input_features=features[:8])
    np.savez(case / "test.npz", input_features=features[8:])
    model = transformers.WhisperModel.from_pretrained(name, attn_implementation="eager")
    torch.onnx.export(
        model.encoder.eval(),
        (torch.from_numpy(features[0]),),
        case / "model.onnx",
        input_names=["input_features"],
        output_names=["last_hidden_state"],
        opset_version=17,
        dynamo=False,
    )


MODELS: dict[str, Any] = {
    "resnet18": partial(from_timm, "resnet18.a1_in1k"),
    "resnet50": partial(from_timm, "resnet50.a1_in1k"),
    "mobilenetv3": partial(from_timm, "mobilenetv3_small_100.lamb_in1k"),
    "mobilenetv2": mobilenet,
    "minilm": minilm,
    "vit": vit,
    "whisper": whisper,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(MODELS)}; all by default")
    parser.add_argument("--images", type=Path, required=True)
    args = parser.parse_intermixed_args()
    if unknown := set(args.models) - set(MODELS):
        parser.error(f"no such model: {', '.join(unknown)}")
    for name in args.models or MODELS:
        case = args.out / name
        case.mkdir(parents=True, exist_ok=True)
        MODELS[name](case, args.images)
        print(case, flush=True)


if __name__ == "__main__":
    main()
