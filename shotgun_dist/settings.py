"""The options that decide which sense a word gets."""

from dataclasses import KW_ONLY, dataclass
from os import PathLike
from os.path import expanduser
from pathlib import Path

from shotgun_dist.errors import UsageError
from shotgun_dist.options import check_values, option

METHODS = ("context", "fast", "shotgun2", "shotgun1-embeddings", "shotgun1-lesk", "first-sense")
SIZES = METHODS[:2]
LEARN, BUILTIN = "learn", "builtin"
KEEP_RULES = ("best", "records")
MAX_DOCUMENT_CHARS = 20_000_000


@dataclass(frozen=True)
class Settings:
    """A method or a trained model, and its options. None stands for the method's own default."""

    method: str | None = option("text", f"one of {', '.join(METHODS)} (default: context)", metavar="M", choices=METHODS)
    _: KW_ONLY
    model: str | PathLike[str] | None = option("path", "a folder made by `train`, in place of --method", metavar="DIR")
    size: str | None = option("text", "which encoder of a model from `train context` (default: context)", choices=SIZES)
    frequencies: str | PathLike[str] | None = option(
        "path",
        "how common each sense is: learned from the input, built in, or as in an earlier output folder "
        "(default: learn when annotating into a folder, else builtin)",
        metavar="learn|builtin|JOB",
    )
    examples: str | PathLike[str] | None = option(
        "path", "a table of sentences with a [[word]] and its sense, to learn from", metavar="FILE"
    )
    top_k: int | None = option(
        "integer", "also give the K likeliest senses of each word", metavar="K", least=1, most=100
    )
    check_language: bool = option(
        "switch", "also annotate documents that do not look like English", default=True, spelling="--no-language-check"
    )
    window: int | None = option("integer", "words in a Shotgun window", metavar="N", short="-n", least=2, most=10)
    configurations: int | None = option(
        "integer", "sense configurations kept per window", metavar="C", short="-c", least=1, most=100
    )
    votes: int | None = option(
        "integer", "configurations that vote on each word", metavar="K", short="-k", least=1, most=100
    )
    keep_rule: str | None = option("text", "keep the exact best configurations, or the records", choices=KEEP_RULES)
    vectors: str | PathLike[str] | None = option(
        "path", "word2vec or GloVe file, or gensim model name, for the paper's methods", metavar="FILE"
    )
    clusters: int | None = option(
        "integer", "shotgun2: clusters of a document's words (default: 250)", metavar="N", least=1, most=10_000
    )
    drop_share: float | None = option(
        "number", "shotgun2: share of smallest clusters dropped (default: 0.25)", metavar="X", least=0, most=0.99
    )

    def __post_init__(self) -> None:
        check_values(self)
        if self.method is not None and self.model is not None:
            raise UsageError("both a method and a model were given. Choose one.")
        for name, path in self.paths.items():  # The program may change its folder before they are read.
            object.__setattr__(self, name, str(path.absolute()))
        if self.earlier_job and "://" not in self.earlier_job:
            object.__setattr__(self, "frequencies", str(expanded(self.earlier_job).absolute()))

    @property
    def earlier_job(self) -> str | None:
        """The folder or URL whose frequencies are to be used. Only the calling process reads it."""
        return None if self.frequencies in (None, LEARN, BUILTIN) else str(self.frequencies)

    @property
    def name(self) -> str:
        return "model" if self.model is not None else self.method or METHODS[0]

    @property
    def paths(self) -> dict[str, Path]:
        """The user's own files and folders, by the option that names each."""
        paths = {}
        if self.model is not None:
            paths["model"] = expanded(self.model)
        if self.examples is not None:
            paths["examples"] = expanded(self.examples)
        if self.vectors is not None and expanded(self.vectors).is_file():  # Or it is a name for gensim.
            paths["vectors"] = expanded(self.vectors)
        return paths


def expanded(path: str | PathLike[str]) -> Path:
    """`Path.expanduser` would raise for a file such as ~fixes.csv."""
    return Path(expanduser(path))  # noqa: PTH111
