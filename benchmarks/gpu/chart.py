"""Draw docs/images/gpu.svg from the first table of docs/performance.md.

python -m benchmarks.gpu.chart
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[2] / "docs"
COLOURS = {"llama-server": "#8c96a3", "GPU engine": "#c2356b"}


def main() -> None:
    table = re.findall(r"(?:^\|.*\n)+", (DOCS / "performance.md").read_text(encoding="utf-8"), re.M)[0]
    (_, *streams), _, *rows = ([cell.strip(" *") for cell in line.strip("|").split("|")] for line in table.splitlines())
    rates = {name: cells for name, *cells in rows}
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "sakura", "font.size": 9}
    figure, axes = plt.subplots(figsize=(9, 3.6), layout="constrained")
    for index, (name, colour) in enumerate(COLOURS.items()):
        places = [group + (index - 0.5) * 0.38 for group in range(len(streams))]
        bars = axes.bar(places, [int(cell.replace(",", "")) for cell in rates[name]], 0.36, label=name, color=colour)
        axes.bar_label(bars, rates[name], padding=2)
    axes.set_xticks(range(len(streams)), streams)
    axes.set_yticks([])
    axes.set_title("Output tokens a second: 7B IQ4_XS, random weights, one H100", loc="left")
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(DOCS / "images" / "gpu.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
