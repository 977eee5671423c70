"""Draws accuracy against speed, from what accuracy.py and `speed.py throughput` last measured."""

import matplotlib.pyplot as plt
from peers import ELSEWHERE, PEER_F1
from reporting import DOCS, load_figures

CROWDED = {"shotgun1-lesk": (-50, -15), "shotgun1-embeddings": (-30, 9)}  # labels with no room on the right


def main() -> None:
    speed, accuracy = load_figures("speed"), load_figures("accuracy")
    groups = {
        "shotgun-dist": ({name: (speed[name], f1) for name, f1 in accuracy.items()}, {"color": "tab:blue", "s": 70}),
        "peers, timed in the same run": (
            {name: (speed[name], f1) for name, f1 in PEER_F1.items() if name in speed},
            {"color": "tab:orange"},
        ),
        "peers, not run here": (ELSEWHERE, {"facecolors": "none", "edgecolors": "tab:gray"}),
    }
    figure, axis = plt.subplots(figsize=(8, 4.4), layout="constrained")
    for label, (points, style) in groups.items():
        axis.scatter(*zip(*points.values(), strict=True), label=label, **style)
        for name, point in points.items():
            offset = CROWDED.get(name, (7, -3))
            axis.annotate(name, point, xytext=offset, textcoords="offset points", fontsize=9)
    axis.set(xscale="log", xlabel="Words per CPU second, as a ratio to an NLTK pipeline", ylabel="F1 on ALL")
    axis.margins(x=0.16)
    axis.grid(alpha=0.3)
    axis.legend(loc="lower left", fontsize=9)
    figure.savefig(DOCS / "accuracy-speed.png", dpi=110)


if __name__ == "__main__":
    main()
