"""Transcribes up to 30 seconds of English speech on the emulator, with Whisper.

    python examples/language/transcribe.py speech.wav

The first run exports, calibrates and compiles two programs, and keeps them for later ones. The
encoder runs once, and gives the keys and values that the decoder's cross-attention reads. The
decoder runs for each token, and keeps its cache on the device.
"""

import argparse
import math
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import export
import numpy as np
import scipy
import shiftnpu
import torch
import transformers
from generate import OPENINGS, seconds_so_far
from numpy.typing import NDArray

Sound = NDArray[np.float32]
#: Takes the new tokens, and gives the logits of the next.
Step = Callable[[list[int]], NDArray[np.float32]]
CALIBRATION_SAMPLES, CALIBRATION_TOKENS = 16, 32


def attend(attention: Any, x: Any, keys: Any, values: Any, mask: Any = 0) -> torch.Tensor:
    scores = heads(attention, attention.q_proj(x)) * attention.scaling @ keys.transpose(2, 3)
    return attention.out_proj(((scores + mask).softmax(-1) @ values).transpose(1, 2).flatten(2))


def heads(attention: Any, x: torch.Tensor) -> torch.Tensor:
    return x.unflatten(2, (attention.num_heads, -1)).transpose(1, 2)


def keys_and_values(attention: Any, x: torch.Tensor) -> list[torch.Tensor]:
    return [heads(attention, attention.k_proj(x)), heads(attention, attention.v_proj(x))]


class Encoder(torch.nn.Module):
    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.encoder, self.decoder = whisper.model.encoder, whisper.model.decoder

    def forward(self, features: torch.Tensor) -> dict[str, torch.Tensor]:
        states = self.encoder(features).last_hidden_state
        layers = self.decoder.layers
        tensors = [t for layer in layers for t in keys_and_values(layer.encoder_attn, states)]
        return dict(zip(export.cache_names("cross", len(tensors)), tensors, strict=True))


class Decoder(torch.nn.Module):
    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.decoder, self.head = whisper.model.decoder, whisper.proj_out

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        position_ids: torch.Tensor,
        past: list[torch.Tensor],
        cross: list[torch.Tensor],
    ) -> tuple[torch.Tensor, ...]:
        x = self.decoder.embed_tokens(input_ids) + self.decoder.embed_positions.weight[position_ids]
        places = torch.arange(attention_mask.shape[1])
        is_seen = (places <= places[past[0].shape[2] :, None]) & attention_mask.bool()
        mask, present = torch.where(is_seen, 0.0, -math.inf), []
        for n, layer in enumerate(self.decoder.layers):
            own = layer.self_attn_layer_norm(x)
            new = zip(past[2 * n :], keys_and_values(layer.self_attn, own), strict=False)
            present += [torch.cat(both, 2) for both in new]
            x = x + attend(layer.self_attn, own, present[-2], present[-1], mask)
            own = layer.encoder_attn_layer_norm(x)
            x = x + attend(layer.encoder_attn, own, cross[2 * n], cross[2 * n + 1])
            x = x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))
        return self.head(self.decoder.layer_norm(x)), *present


def read_wav(file: Path, rate: int) -> Sound:
    """One channel from -1 to 1, at the given rate."""
    own_rate, samples = scipy.io.wavfile.read(file)
    sound = samples.astype(np.float64)
    if samples.dtype.kind != "f":
        limits = np.iinfo(samples.dtype)
        sound = (sound - limits.min) / (limits.max + 1.0 - limits.min) * 2 - 1
    sound = sound.reshape(len(sound), -1).mean(1)
    return scipy.signal.resample_poly(sound, rate, own_rate).astype(np.float32)


def speak(text: str, rate: int, voice: str = "en") -> Sound:
    if not shutil.which("espeak-ng"):
        sys.exit("error: install espeak-ng, which makes speech to calibrate on, or give --calib")
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run(["espeak-ng", "-w", file.name, "-v", voice, "--", text], check=True)
        return read_wav(Path(file.name), rate)


def calibration_speech(rate: int) -> list[Sound]:
    """Long and short, in several voices, loud and soft, with and without noise."""
    random, voices = np.random.default_rng(0), ("en", "en-us", "en+f3", "en-us+m3", "en+f5")
    sounds = []
    for n in range(CALIBRATION_SAMPLES):
        text = " ".join(random.choice(OPENINGS, 1 + n % 6, replace=False))
        sound = speak(text, rate, voices[n % len(voices)]) * 10 ** -random.random()
        noise = random.normal(0, n % 3 * 0.02 * sound.std(), len(sound))
        sounds.append((sound + noise).astype(np.float32))
    return sounds


class Whisper:
    """The float model, and what it and the programs have in common."""

    def __init__(self, name: str) -> None:
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(
            name, dtype=torch.float32, attn_implementation="eager"
        ).eval()
        self.processor = transformers.WhisperProcessor.from_pretrained(name)
        self.rate: int = self.processor.feature_extractor.sampling_rate
        self.context: int = self.model.config.max_target_positions
        tokenizer = self.processor.tokenizer
        if getattr(self.model.generation_config, "is_multilingual", False):
            tokenizer.set_prefix_tokens(language="en", task="transcribe")
        self.start: list[int] = tokenizer.prefix_tokens
        self.end: int = tokenizer.eos_token_id

    def features(self, sound: Sound) -> NDArray[np.float32]:
        extractor = self.processor.feature_extractor
        return extractor(sound, sampling_rate=self.rate, return_tensors="np").input_features

    def decode(self, step: Step, most: int) -> list[int]:
        """The likeliest token each time, of those that are text or the end."""
        tokens, new = list(self.start), self.start
        while len(tokens) < most and tokens[-1] != self.end:
            logits = step(new)[: self.end + 1].copy()
            unwanted = self.model.generation_config.suppress_tokens or []
            logits[[token for token in unwanted if token < self.end]] = -np.inf
            new = [int(logits.argmax())]
            tokens += new
        return tokens

    @torch.no_grad()
    def in_float(self, sound: Sound, most: int) -> list[int]:
        encoded, tokens = self.model.model.encoder(torch.from_numpy(self.features(sound))), []

        def step(new: list[int]) -> NDArray[np.float32]:
            tokens.extend(new)
            result = self.model(encoder_outputs=encoded, decoder_input_ids=torch.tensor([tokens]))
            return result.logits[0, -1].numpy()

        return self.decode(step, most)

    def on_device(self, sound: Sound, encoder: Any, decoder: Any) -> list[int]:
        cross = {name: a[0] for name, a in encoder.run_many(self.features(sound)).items()}
        decoder.reset_state()
        return self.decode(
            lambda new: decoder.run(None, {"input_ids": np.array([new]), **cross})[0][0, -1],
            self.context,
        )

    def text(self, tokens: Sequence[int]) -> str:
        return self.processor.tokenizer.decode(tokens, skip_special_tokens=True).strip()

    def compile(self, sounds: Sequence[Sound], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        features = np.concatenate([self.features(sound) for sound in sounds])
        encoder = Encoder(self.model)
        with torch.no_grad():
            cross = [encoder(torch.from_numpy(each[None])) for each in features]
        calib = {name: np.stack([each[name] for each in cross]) for name in cross[0]}
        length = min(CALIBRATION_TOKENS, self.context)
        rows = (self.in_float(sound, length) + [self.end] * length for sound in sounds)
        calib["input_ids"] = np.array([[row[:length]] for row in rows])
        past = [tensor[:, :, :5].clone() for tensor in cross[0].values()]
        export.export_step(Decoder(self.model), past, folder / "decoder.onnx", cross[0])
        decoder = shiftnpu.compile(
            folder / "decoder.onnx",
            calib,
            context=self.context,
            dim={"sequence_length": [1, len(self.start)]},
        )
        for name, compiled in (
            ("decoder", decoder),
            ("encoder", shiftnpu.compile(encoder, features)),
        ):
            compiled.save(folder / f"{name}.npu")
            print(f"The {name}:\n{compiled.summary}", file=sys.stderr)

    def sessions(self, folder: Path, calib: Sequence[Path] = ()) -> list[Any]:
        """The encoder's and the decoder's, which are compiled unless the folder has them."""
        if not (folder / "encoder.npu").exists():
            print(f"Exporting and compiling into {folder}, which takes minutes.", file=sys.stderr)
            given = [read_wav(path, self.rate) for path in calib]
            self.compile(given or calibration_speech(self.rate), folder)
        return [
            shiftnpu.InferenceSession(folder / f"{part}.npu") for part in ("encoder", "decoder")
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("wav", type=Path)
    parser.add_argument("--model", default="openai/whisper-tiny")
    parser.add_argument("--calib", type=Path, nargs="+", default=(), help="typical WAV files")
    parser.add_argument(
        "--work", type=Path, help="where the binaries are kept (default: build/NAME)"
    )
    args = parser.parse_args()
    whisper = Whisper(args.model)
    try:
        sound = read_wav(args.wav, whisper.rate)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {args.wav}: {error}")
    if len(sound) > (most := whisper.processor.feature_extractor.n_samples):
        sys.exit(f"error: {args.wav} is longer than {most / whisper.rate:.0f} seconds; cut it up")
    sessions = whisper.sessions(args.work or Path("build", Path(args.model).name), args.calib)
    print(whisper.text(whisper.on_device(sound, *sessions)))
    seconds = sum(map(seconds_so_far, sessions))
    print(f"That would take {seconds * 1e3:.3g} ms on the device.", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except shiftnpu.Error as error:
        sys.exit(f"error: {error}")
