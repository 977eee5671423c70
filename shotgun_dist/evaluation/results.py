"""What `evaluate` finds, as JSON and as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

from shotgun_dist.evaluation.benchmark import Instance, Keys
from shotgun_dist.evaluation.scores import OVERALL, breakdown, calibration_error, mcnemar


def results(
    instances: Sequence[Instance], answers: Keys, confidence: Mapping[str, float], rivals: Mapping[str, Keys]
) -> dict[str, Any]:
    def scores(keys: Keys) -> dict[str, Any]:
        return {name: score._asdict() for name, score in breakdown(instances, keys).items()}

    return {
        "scores": scores(answers),
        "calibration_error": calibration_error(instances, answers, confidence),
        "comparisons": {
            name: {"scores": scores(keys), **mcnemar(instances, answers, keys)._asdict()}
            for name, keys in rivals.items()
        },
    }


def as_text(found: dict[str, Any]) -> str:
    rows = [["", "instances", "answered", "precision", "recall", "F1"]]
    for name, score in found["scores"].items():
        rows.append([name, *(f"{value:.2f}" if isinstance(value, float) else str(value) for value in score.values())])
    sections = [_aligned(rows)]
    if found["calibration_error"] is not None:
        sections.append(f"expected calibration error: {found['calibration_error']:.3f}")
    rows = [["compared with", "its F1", "wins", "losses", "McNemar p"]]
    for name, rival in found["comparisons"].items():
        f1, p_value = rival["scores"][OVERALL]["f1"], rival["p_value"]
        rows.append([name, f"{f1:.2f}", str(rival["only_first"]), str(rival["only_second"]), f"{p_value:.2g}"])
    if found["comparisons"]:
        sections.append(_aligned(rows))
    return "\n\n".join(sections)


def _aligned(rows: list[list[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows)
