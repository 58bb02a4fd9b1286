"""The E²MC paper's experiments: all methods (Fig. 4, Table 1), ablations (Fig. 5), memory size (Fig. 6)."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

from nosos.methods.lifelong.settings import STANDARD_MARGIN
from nosos.studies.lifelong_run import mean_over_seeds, run_stages
from nosos.studies.runner import earlier_results, fingerprint
from nosos.studies.stages import Task
from nosos.studies.variants import Trial, Variant, require_known, run_variants, setting_names

EXPERIMENTS = ("methods", "ablations", "memory")
METHODS = ("closed-form", "joint", "e2mc", "replay", "mbpa", "gem", "agem", "ewc", "finetune")
INCREMENTAL_METHODS = (*METHODS, "entm")
MEMORY_SIZES = (32, 64, 128, 256)

Row = dict[str, Any]
Variants = dict[str, Variant]
ABLATIONS: Variants = {
    "e2mc": ("e2mc", {}),
    "without entities": ("e2mc", {"entities": False}),
    "without attention": ("e2mc", {"attention": False}),
    "without alignment": ("replay", {}),
    "without kept means": ("e2mc", {"keep_means": False}),
    "without our additions": (
        "e2mc",
        {"herding": False, "retention": 0, "correct_sampling": False, "refit": 0, "refresh_vectors": False},
    ),
}


def _compared(methods: Sequence[str]) -> Variants:
    """GEM's tuned margin is so large that it acts as replay, so its paper's margin is shown too."""
    variants: Variants = {}
    for method in methods:
        variants[method] = method, {}
        if method == "gem":
            variants["gem, standard margin"] = method, {"margin": STANDARD_MARGIN}
    return variants


def _with_memory(size: int) -> Variants:
    return {
        f"memory {size}": ("e2mc", {"memory": size, "entities": True}),
        f"memory {size} without entities": ("e2mc", {"memory": size, "entities": False}),
    }


@dataclass(frozen=True)
class LifelongStudy:
    splits: Sequence[list[Task]]  # for the seeds 0, 1 and so on
    folder: Path
    settings: Mapping[str, Any] = field(default_factory=dict)  # each goes to the methods that have it
    reading: Mapping[str, Any] = field(default_factory=dict)  # the models' sections, lexicon and tagger
    spellings: Mapping[str, str] = field(default_factory=dict)  # of the diseases

    def run(
        self,
        parts: Collection[str] = EXPERIMENTS,
        methods: Sequence[str] = METHODS,
        memory_sizes: Sequence[int] = MEMORY_SIZES,
    ) -> dict[str, Any]:
        """What `nosos study lifelong` writes as JSON, with the rows of earlier runs on these notes."""
        require_known(parts, EXPERIMENTS, "part")
        require_known(methods, INCREMENTAL_METHODS, "method")
        sizes = sorted(set(memory_sizes)) if "memory" in parts else []
        plan: dict[str, Variants] = {
            "methods": _compared(methods) if "methods" in parts else {},
            "ablations": ABLATIONS if "ablations" in parts else {},
        }
        sweep = {name: variant for size in sizes for name, variant in _with_memory(size).items()}
        runs = self._runs(plan["methods"] | plan["ablations"] | sweep)
        notes = fingerprint(self.splits[0])
        earlier = earlier_results(self.folder / "lifelong.json", notes)
        tables = {}
        for part, variants in plan.items():
            rows = [
                self._row(name, method, mean_over_seeds(runs[name])) for name, (method, _) in variants.items()
            ]
            tables[part] = self._merged(earlier.get(part, {}).values(), rows)
        points = self._merged(earlier.get("memory", ()), [self._memory_point(size, runs) for size in sizes])
        entity_map = runs["e2mc"][0]["map"] if "e2mc" in runs else None
        for entity in entity_map["entities"] if entity_map else ():
            entity["disease"] = self.spellings.get(entity["disease"], entity["disease"])
        return {
            "fingerprint": notes,
            "seeds": len(self.splits),
            "stages": [[self._described(stage) for stage in stages] for stages in self.splits],
            "settings": {**self.settings, **{name: str(value) for name, value in self.reading.items()}},
            **tables,
            "memory": sorted(points.values(), key=itemgetter("size")),
            "entity_map": entity_map or earlier.get("entity_map"),
        }

    def _conditions(self, method: str) -> dict[str, str]:
        """What this run chose for the method, beside the notes."""
        settings = {name: value for name, value in self.settings.items() if name in setting_names(method)}
        chosen = {**settings, **self.reading, "seeds": len(self.splits)}
        return {name: str(value) for name, value in chosen.items()}

    def _row(self, name: str, method: str, scores: Row) -> Row:
        return {"name": name, "method": method, "conditions": self._conditions(method), **scores}

    def _memory_point(self, size: int, runs: Mapping[str, list[Row]]) -> Row:
        full, bare = (mean_over_seeds(runs[name])["average_accuracy"][-1] for name in _with_memory(size))
        return self._row(str(size), "e2mc", {"size": size, "with_entities": full, "without_entities": bare})

    def _merged(self, earlier: Iterable[Row], rows: list[Row]) -> dict[str, Row]:
        """Earlier rows stay unless run again. Their names say how their conditions differ from this run's."""
        merged = {}
        for row in (*earlier, *rows):
            then, now = row["conditions"], self._conditions(row["method"])
            changed = [name for name in sorted(then | now) if then.get(name) != now.get(name)]
            listing = ", ".join(f"{name}={then.get(name, 'default')}" for name in changed)
            differs = f" ({listing})" if changed else ""
            merged[row["name"] + differs] = row | {"differs": differs}
        return merged

    def _described(self, stage: Task) -> dict[str, Any]:
        diseases = dict.fromkeys(stage.train.principal)
        return {
            "values": [] if set(stage.groups) == set(diseases) else stage.groups,
            "diseases": [self.spellings.get(disease, disease) for disease in diseases],
            "train": len(stage.train.texts),
            "test": len(stage.test.texts),
        }

    def _runs(self, variants: Variants) -> dict[str, list[dict[str, Any]]]:
        known = set().union(*(setting_names(method) for method, _ in variants.values())) - {"seed"}
        require_known(self.settings, known, "setting")
        trials = [Trial(f"seed {seed}", tasks, {"seed": seed}) for seed, tasks in enumerate(self.splits)]
        return run_variants(variants, trials, run_stages, self.folder, self.settings, self.reading)
