# ruff: noqa: F821 (lit defines `config`)
import importlib.util
import os
import sys

import lit.formats

config.name = "ShiftNPU"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test", ".py"]
config.excludes = ["Inputs", "lit.cfg.py"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "test")

tools = [os.path.join(config.build_dir, "bin"), config.llvm_tools]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
config.environment["PYTHONPATH"] = os.path.join(config.test_source_root, "Inputs")
# Where the RTL's builds are kept.
config.environment["XDG_CACHE_HOME"] = os.path.join(config.build_dir, "cache")
# LLVM's own libraries are not instrumented.
config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0"
if config.sanitizers:
    config.available_features.add("sanitized")
if config.has_package:
    config.available_features.add("shiftnpu")
    config.environment["PYTHONPATH"] += os.pathsep + os.path.join(config.build_dir, "python")
if all(map(importlib.util.find_spec, ("torch", "transformers", "onnxscript", "scipy"))):
    config.available_features.add("torch")
config.substitutions += [
    ("%python", sys.executable),
    ("%root", config.source_dir),
    ("%build", config.build_dir),
]
