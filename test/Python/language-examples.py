# Both examples run from a model's folder, on tiny models with random weights.
# REQUIRES: torch
# RUN: %python %s %t %root/examples/language
import sys
from pathlib import Path

import numpy as np
import scipy
import tokenizers
import torch
import transformers
from commands import enter_scratch_folder, refuses, succeeds

examples = Path(sys.argv[2])
enter_scratch_folder()
torch.manual_seed(0)

# Each word is its token's number.
words = tokenizers.Tokenizer(tokenizers.models.WordLevel({str(n): n for n in range(64)}, "0"))
words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained("causal")
sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2}
config = transformers.LlamaConfig(
    vocab_size=64, num_attention_heads=4, num_key_value_heads=2, initializer_range=0.2, **sizes
)
model = transformers.LlamaForCausalLM(config)
model.save_pretrained("causal")
generate = (sys.executable, examples / "generate.py", "causal")
written = succeeds(*generate, "5 6 7", "--tokens", 20, "--context", 48).stdout.split()
assert len(written) == 20
# Each token is the float model's likeliest, or within a near tie of it.
tokens = torch.tensor([[5, 6, 7, *map(int, written)]])
logits = model(tokens).logits[0, 2:-1]
assert (logits.max(1).values - logits[range(20), tokens[0, 3:]]).max() < 0.3
refuses("the prompt has 3 tokens, and may have 1 to 2", *generate, "5 6 7", "--context", 2)

sys.path.insert(0, str(examples))
import transcribe  # noqa: E402

letters = {letter: n for n, letter in enumerate("abcdefghijklmnopqrstuvwxyz")}
tokenizer = transformers.WhisperTokenizer(letters | {"<|endoftext|>": 26}, [])
tokenizer.add_tokens(["<|startoftranscript|>", "<|notimestamps|>"], special_tokens=True)
extractor = transformers.WhisperFeatureExtractor(feature_size=16, chunk_length=1)
transformers.WhisperProcessor(extractor, tokenizer).save_pretrained("whisper")
sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
config = transformers.WhisperConfig(
    vocab_size=len(tokenizer),
    num_mel_bins=16,
    d_model=32,
    max_source_positions=50,
    max_target_positions=12,
    init_std=0.2,
    pad_token_id=26,
    **{f"{part}_{key}": size for part in ("encoder", "decoder") for key, size in sizes.items()},
)
transformers.WhisperForConditionalGeneration(config).save_pretrained("whisper")
sounds = [f"{n}.wav" for n in range(13)]
for seed, name in enumerate(sounds):
    stereo = np.random.default_rng(seed).normal(0, 3000, (8000 + 1000 * seed, 2))
    scipy.io.wavfile.write(name, 22050, stereo.astype(np.int16))
listen = (sys.executable, examples / "transcribe.py", "--model", "whisper")
heard = succeeds(*listen, sounds[0], "--calib", *sounds[1:]).stdout.strip()
whisper = transcribe.Whisper("whisper")
tokens = whisper.in_float(transcribe.read_wav(Path(sounds[0]), whisper.rate), whisper.context)
assert len(heard) > 3 and heard == whisper.text(tokens)
