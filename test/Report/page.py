# The page has every part and the figures of --stats, and a name stays text.
# RUN: %python %s %t
import json
from html.parser import HTMLParser
from pathlib import Path

from commands import enter_scratch_folder, save_classifier, succeeds

NAME = '"></title><script>alert(1)</script>&amp;{0}'
BROWSER = [
    "chromium",
    "--headless",
    "--no-sandbox",
    "--disable-background-networking",
    "--user-data-dir=profile",
]


class Page(HTMLParser):
    """What a browser makes of the file, once any script in it has run."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(succeeds(*BROWSER, "--dump-dom", Path(path).absolute().as_uri()).stdout)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.texts.append(text.strip())


enter_scratch_folder()
save_classifier(first_layer=NAME)
compile_model = ["npu-compile", "model.onnx", "-o", "model.npu", "--report", "page.html"]
succeeds(*compile_model, "--calib=calib.npz", "--terms=2", "--activations=fixed8")
stats = json.loads(succeeds("npu-run", "model.npu", "--stats=-").stdout)
page = Page("page.html")

assert "script" not in page.tags and not page.attributes & {"src", "href"}
assert page.tags.count("svg") == 3 and page.tags.count("circle") == 2
assert {"Timeline", "Buffers", "Layers", "Roofline", "Energy", NAME} <= set(page.texts)
assert "not from silicon" in " ".join(page.texts)
assert sum(layer["cycles"] for layer in stats["layers"]) == stats["cycles"]
assert page.texts[page.texts.index("Cycles") + 1] == f"{stats['cycles']:,}"

first = next(layer for layer in stats["layers"] if layer["name"] == NAME)
row = page.texts[page.texts.index(NAME) + 1 :]
assert row[:2] == ["power4x2", "fixed8"] and row[3].endswith(" dB"), row
assert row[5:7] == [f"{first['cycles']:,}", f"{first['utilization']:.1%}"], row

succeeds(*compile_model, "--calib=random")
assert "Calibrated on random data" in " ".join(Page("page.html").texts)
