"""Our results beside those of the two papers, as Markdown tables, with plots in docs/.

WSD_DATA=data python benchmarks/papers.py            # everything
WSD_DATA=data python benchmarks/papers.py shotgun    # or ablations, ims, augmentation, layers, speed
"""

import argparse
import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import nltk.data
import published
from ims_models import trained, with_layers
from reporting import DOCS, cpu_seconds, print_table
from texts import count_words, reuters, tweets
from yardstick import yardstick

from shotgun_dist.annotator import Pipeline, load_pipeline
from shotgun_dist.evaluation.answers import answer
from shotgun_dist.evaluation.benchmark import read_benchmark
from shotgun_dist.evaluation.scores import breakdown, credits, mcnemar, score
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.scoring.ims.context import CONTEXTS
from shotgun_dist.scoring.ims.features import SEMANTIC
from shotgun_dist.settings import Settings
from shotgun_dist.text import Reader
from shotgun_dist.training.ims.layers import ImsSettings

DATA = Path(os.environ.get("WSD_DATA", "data"))
FILES = {
    "all": ("raganato2017/ALL/ALL.data.xml", "raganato2017/ALL/ALL.gold.key.txt"),
    "task7": ("semeval2007-task7/eng-coarse-all-words.xml", "semeval2007-task7/dataset21.test.key"),
}
SHOTGUNS = ("shotgun1-lesk", "shotgun1-embeddings", "shotgun2")
WORD2VEC = "models/word2vec_sample/pruned.word2vec.txt"
AUGMENTATIONS = {
    "nothing": ImsSettings(),
    "sli": ImsSettings(augment=("sli",)),
    "examples": ImsSettings(augment=("examples",)),
    "examples, glosses": ImsSettings(augment=("examples", "glosses")),
    "examples, glosses, new types": ImsSettings(augment=("examples", "glosses"), new_types=True),
}
LAYERS = 4


def loaded(method=None, **options):
    return load_pipeline(Settings(method, **options))


def fresh_pipeline(method, search=(), **options):
    """A newly loaded method, with changes to its search that have no option."""
    pipeline = Pipeline.load(Settings(method, **options), load_lexicon())
    if search:
        pipeline.method.search = replace(pipeline.method.search, **dict(search))
    return pipeline


@cache
def test_set(name):
    return read_benchmark(*(DATA / file for file in FILES[name]))


def answers(pipeline, name="all"):
    return answer(pipeline, test_set(name).documents).keys


def f1(pipeline, name="all"):
    return score(test_set(name).instances, answers(pipeline, name)).f1


def f1_by_group(keys):
    return {name: found.f1 for name, found in breakdown(test_set("all").instances, keys).items()}


def plot(name, panels):
    """Each panel is its x label, its y label, and a curve {x: y} by name."""
    figure, [axes] = plt.subplots(1, len(panels), figsize=(5.5 * len(panels), 3.4), squeeze=False, layout="constrained")
    for axis, (x_label, y_label, curves) in zip(axes, panels, strict=True):
        for label, curve in curves.items():
            joined = not isinstance(next(iter(curve)), str)
            axis.plot(list(curve), list(curve.values()), "o-" if joined else "o", label=label)
        ticks = list(next(iter(curves.values())))
        axis.set_xticks(ticks, [str(x).replace(", ", ",\n") for x in ticks])
        axis.set(xlabel=x_label, ylabel=y_label)
        axis.tick_params(labelsize=8)
        axis.grid(alpha=0.3)
        axis.legend(fontsize=8)
    figure.savefig(DOCS / f"papers-{name}.png", dpi=100)


def shotgun():
    rows, keys, word2vec = [], {}, str(nltk.data.find(WORD2VEC))
    curves = {"published": {}, "ours": {}, "ours, --keep-rule best": {}}
    for method, figures in published.SHOTGUN.items():
        rows.append([f"`{method}`, published", *figures])
        curves["published"][method] = figures[published.SHOTGUN_COLUMNS.index("all")]
        runs = {"ours": {}}
        runs |= {"ours, word2vec": {"vectors": word2vec}} if method in SHOTGUNS[1:] else {}
        runs |= {"ours, --keep-rule best": {"keep_rule": "best"}} if method in SHOTGUNS else {}
        for label, options in runs.items():
            pipeline = loaded(method, **options)
            keys[method, label] = answers(pipeline)
            found = f1_by_group(keys[method, label]) | {"task7": f1(pipeline, "task7")}
            rows.append([label, *(found[name] for name in published.SHOTGUN_COLUMNS)])
            curves.get(label, {})[method] = found["all"]
    header = ["", "Task 7", "semeval2013", "ALL", "senseval2*", "senseval3*", "semeval2015*"]
    print_table("ShotgunWSD (* not comparable: the paper used the task's original data)", header, rows)
    plot("shotgun", [("", "F1 on ALL", curves)])
    ours, instances = keys["shotgun2", "ours"], test_set("all").instances
    tests = {method: mcnemar(instances, ours, keys[method, "ours"]) for method in ("first-sense", *SHOTGUNS[:2])}
    rows = [[f"`{method}`", wins, losses, f"{p:.2g}"] for method, (wins, losses, p) in tests.items()]
    print_table("McNemar's test on ALL", ["`shotgun2` against", "Wins", "Losses", "p"], rows)


def ablations():
    def row(label, method, paper="", **changes):
        variant = fresh_pipeline(method, **changes)
        return [f"`{method}` {label}", paper, f1(variant, "task7"), f1(variant)]

    rows = [
        row("without assembly", method, figure, search={"assembly": False})
        for method, figure in published.WITHOUT_ASSEMBLY.items()
    ]
    rows.append(row("without one sense per document", "shotgun2", search={"one_sense_per_document": False}))
    rows.append(row("without dropping clusters", "shotgun2", drop_share=0))
    print_table("Ablations", ["", "Task 7, published", "Task 7", "ALL"], rows)

    first = replace(test_set("task7"), documents=test_set("task7").documents[:1])

    def curves(option, values):
        runs = {value: answers(loaded("shotgun2", **{option: value}), "task7") for value in values}
        sets = {"first document": first, "all five": test_set("task7")}
        return {name: {value: score(part.instances, runs[value]).f1 for value in values} for name, part in sets.items()}

    panels = [
        ("--clusters", "F1 on task 7", curves("clusters", (50, 100, 250, 500, 750))),
        ("--drop-share", "F1 on task 7", curves("drop_share", [share / 100 for share in range(10, 51, 5)])),
    ]
    rows = [[f"{x} ({name})", min(c.values()), max(c.values())] for x, _, found in panels for name, c in found.items()]
    print_table("Clusters, on task 7", ["", "Lowest", "Highest"], rows)
    plot("clusters", panels)


def ims():
    instances, rows, tests = test_set("all").instances, [], []
    not_first = credits(instances, answers(loaded("first-sense"))) != 1

    def add_row(label, settings, vectors=None):
        keys = answers(loaded(model=trained(settings, DATA, vectors)))
        found = f1_by_group(keys) | {"not first": 100 * float(not_first[credits(instances, keys) == 1].mean())}
        rows.append([label, *(found[name] for name in published.IMS_COLUMNS)])
        return keys

    for context in CONTEXTS:
        keys = {}
        for semantic in ((), SEMANTIC):
            label = f"`{context}`{', semantic' if semantic else ''}, published"
            rows.append([label, *published.IMS[context, bool(semantic)]])
            keys[semantic] = add_row("ours", ImsSettings(context, semantic))
        if context == "embeddings":
            add_row("ours, word2vec", ImsSettings(context, SEMANTIC), str(nltk.data.find(WORD2VEC)))
        wins, losses, p = mcnemar(instances, keys[SEMANTIC], keys[()])
        tests.append([f"`{context}`", wins, losses, f"{p:.2g}"])
    print_table("IMS", ["", *published.IMS_COLUMNS], rows, digits=1)
    print_table("Semantic features against none, on ALL", ["Context", "Wins", "Losses", "p"], tests)


def augmentation():
    curves = {
        label: {
            name: f1(loaded(model=trained(replace(settings, semantic=semantic), DATA)))
            for name, settings in AUGMENTATIONS.items()
        }
        for label, semantic in (("plain", ()), ("semantic", SEMANTIC))
    }
    rows = [
        [name, *(curve[name] for curve in curves.values()), *published.IMS_AUGMENTED.get(name, ("", ""))]
        for name in AUGMENTATIONS
    ]
    print_table(
        "IMS augmented, on ALL", ["Added", "Plain", "Semantic", "Plain, published", "Semantic, published"], rows, 1
    )
    plot("augmentation", [("added to SemCor", "F1 on ALL", curves)])


def layers():
    curves = {}
    for label, augment in (("SemCor", ()), ("with sli, examples", ("sli", "examples"))):
        folder = trained(ImsSettings(semantic=SEMANTIC, augment=augment, layers=LAYERS), DATA)
        for way, repeat in (("layer by layer", False), ("repeated", True)):
            curve = curves[f"{label}: {way}"] = {}
            for count in range(1, LAYERS + 1):
                with with_layers(folder, count, repeat) as pipeline:
                    curve[count] = f1(pipeline)
    rows = [[name, *curve.values()] for name, curve in curves.items()]
    print_table("IMS in layers, on ALL", ["Layers", *map(str, range(1, LAYERS + 1))], rows, 1)
    plot("layers", [("layers", "F1 on ALL", curves)])


def speed():
    pace = yardstick()
    print(f"\nThe yardstick: {pace:,.0f} words per CPU second.")
    words, _ = Reader.load(load_lexicon()).read_tagged([document.sentences for document in test_set("all").documents])
    news, short = reuters(30_000), tweets(10_000)

    def paces(pipeline):
        return [count_words(texts) / cpu_seconds(pipeline.annotate_texts, texts) / pace for texts in (news, short)]

    rows = []
    for method in SHOTGUNS:
        loaded(method).warm_up()
        rows.append([f"`{method}`", f"{len(words) / cpu_seconds(fresh_pipeline(method).choose, words):,.0f}"])
    print_table("Speed", ["", "ALL: content words per CPU second"], rows)
    rows = []
    for context in CONTEXTS:
        folder = trained(ImsSettings(context, SEMANTIC), DATA)
        pipeline = loaded(model=folder)
        pipeline.warm_up()
        size = sum(path.stat().st_size for path in folder.iterdir()) // 10**6
        rows.append([f"`{context}`", (folder / "seconds").read_text(), size, *paces(pipeline)])
    print_table("Speed of IMS", ["Context", "Training, CPU seconds", "Model, MB", "Reuters", "Tweets"], rows)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (shotgun, ablations, ims, augmentation, layers, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    chosen = parser.parse_args().sections or sections
    if unknown := set(chosen) - set(sections):
        parser.error(f"unknown section {unknown.pop()}")
    if missing := [file for files in FILES.values() for file in files if not (DATA / file).exists()]:
        parser.error(f"{DATA / missing[0]} is missing. Set WSD_DATA; docs/evaluation.md says where to get the data")
    for name in chosen:
        sections[name]()
