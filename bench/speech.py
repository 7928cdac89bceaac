"""Whisper-tiny on `edge` with default formats, encoder and decoder: speech.py

It transcribes sentences that espeak-ng speaks and that calibration did not have, and compares each
with the float model's transcript. The everyday ones are below. The technical ones, from Python's
language reference and in another accent, are hard for the float model too. Cycles include the
host's transfers.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import common

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "examples" / "language"), str(ROOT / "build" / "python")]

import transcribe  # noqa: E402
from generate import seconds_so_far  # noqa: E402

EVERYDAY = (
    "The train to the coast leaves at half past nine.",
    "Please turn off the lights when you leave the room.",
    "My brother bought a new bicycle last summer.",
    "It will rain in the north tomorrow morning.",
    "We need milk, eggs and a loaf of bread.",
    "The meeting has been moved to Friday afternoon.",
    "She found her keys under the kitchen table.",
    "How far is it from here to the nearest station?",
    "The children played in the garden until it was dark.",
    "Call me back as soon as you get this message.",
)


def measure(
    whisper: transcribe.Whisper, folder: Path, sentences: Sequence[str], voice: str
) -> dict[str, str]:
    encoder, decoder = whisper.sessions(folder)
    same, spoken, count = 0, 0.0, len(sentences)
    for sentence in sentences:
        sound = transcribe.speak(sentence, whisper.rate, voice)
        ours = whisper.text(whisper.on_device(sound, encoder, decoder))
        theirs = whisper.text(whisper.in_float(sound, whisper.context))
        same, spoken = same + (ours == theirs), spoken + len(sound) / whisper.rate
        if ours != theirs:
            print(f"float:  {theirs}\ndevice: {ours}", file=sys.stderr)
    encoding, decoding = (
        seconds_so_far(part) * part.stats["clock_mhz"] * 1e6 for part in (encoder, decoder)
    )
    return {
        "transcripts as in float": f"{same} of {count}",
        "seconds of speech in a sentence": f"{spoken / count:.1f}",
        "the encoder's cycles for a window of 30 seconds": f"{encoding / count:,.0f}",
        "the decoder's cycles for a second of speech": f"{decoding / spoken:,.0f}",
        "all cycles for a second of these sentences": f"{(encoding + decoding) / spoken:,.0f}",
        "the same in full windows": f"{encoding / count / 30 + decoding / spoken:,.0f}",
    }


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("--work", type=Path, help="keeps the binaries, to use them again")
    args = parser.parse_args()
    whisper = transcribe.Whisper("openai/whisper-tiny")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.work or Path(scratch)
        everyday = measure(whisper, folder, EVERYDAY, "en-us")
        technical = measure(whisper, folder, common.sentences(len(EVERYDAY)), "en")
    rows = ([key, text, technical[key]] for key, text in everyday.items())
    common.print_table(["whisper-tiny", "everyday", "technical"], rows)


if __name__ == "__main__":
    main()
