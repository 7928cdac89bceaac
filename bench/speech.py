"""Whisper-tiny on `edge` with default formats, encoder and decoder: speech.py

It transcribes sentences that espeak-ng speaks and that calibration did not have, and compares each
with the float model's transcript. Cycles include the host's transfers.
"""

import sys
import tempfile
from pathlib import Path

import common

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT / "examples" / "language"), str(ROOT / "build" / "python")]

import transcribe  # noqa: E402
from generate import seconds_so_far  # noqa: E402


def main() -> None:
    parser = common.argument_parser(__doc__)
    parser.add_argument("--sentences", type=int, default=10)
    parser.add_argument("--work", type=Path, help="keeps the binaries, to use them again")
    args = parser.parse_args()
    whisper = transcribe.Whisper("openai/whisper-tiny")
    with tempfile.TemporaryDirectory() as scratch:
        encoder, decoder = whisper.sessions(args.work or Path(scratch))
    same, spoken = 0, 0.0
    for sentence in common.sentences(args.sentences):
        sound = transcribe.speak(sentence, whisper.rate)
        ours = whisper.text(whisper.on_device(sound, encoder, decoder))
        theirs = whisper.text(whisper.in_float(sound, whisper.context))
        same, spoken = same + (ours == theirs), spoken + len(sound) / whisper.rate
        if ours != theirs:
            print(f"float:  {theirs}\ndevice: {ours}", file=sys.stderr)
    encoding, decoding = (
        seconds_so_far(part) * part.stats["clock_mhz"] * 1e6 for part in (encoder, decoder)
    )
    rows = {
        "transcripts as in float": f"{same} of {args.sentences}",
        "seconds of speech in a sentence": f"{spoken / args.sentences:.1f}",
        "the encoder's cycles for a window of 30 seconds": f"{encoding / args.sentences:,.0f}",
        "the decoder's cycles for a second of speech": f"{decoding / spoken:,.0f}",
        "all cycles for a second of these sentences": f"{(encoding + decoding) / spoken:,.0f}",
        "the same in full windows": f"{encoding / args.sentences / 30 + decoding / spoken:,.0f}",
    }
    common.print_table(["figure", "whisper-tiny"], map(list, rows.items()))


if __name__ == "__main__":
    main()
