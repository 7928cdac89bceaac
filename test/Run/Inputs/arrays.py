"""Usage: arrays.py FILE.npz [NAME=LIST ...]. Writes those arrays, or prints the file's."""

import json
import sys

import numpy as np

path, *entries = sys.argv[1:]
if entries:
    pairs = (entry.split("=") for entry in entries)
    np.savez(path, **{name: json.loads(values) for name, values in pairs})
else:
    for name, array in np.load(path).items():
        print(name, array.dtype, array.tolist())
