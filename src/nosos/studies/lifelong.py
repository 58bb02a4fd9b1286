"""The E²MC paper's experiments: all methods (Fig. 4, Table 1), ablations (Fig. 5), memory size (Fig. 6)."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nosos.studies.lifelong_run import mean_over_seeds, run_stages
from nosos.studies.stages import Task
from nosos.studies.variants import Trial, Variant, require_known, run_variants, setting_names

EXPERIMENTS = ("methods", "ablations", "memory")
METHODS = ("closed-form", "joint", "e2mc", "replay", "mbpa", "gem", "agem", "ewc", "finetune")
INCREMENTAL_METHODS = (*METHODS, "entm")
MEMORY_SIZES = (32, 64, 128, 256)

Variants = dict[str, Variant]
ABLATIONS: Variants = {
    "e2mc": ("e2mc", {}),
    "without entities": ("e2mc", {"entities": False}),
    "without attention": ("e2mc", {"attention": False}),
    "without alignment": ("replay", {}),
    "without our additions": ("e2mc", {"herding": False, "retention": 0, "correct_sampling": False}),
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
        """What `nosos study lifelong` writes as JSON."""
        require_known(parts, EXPERIMENTS, "part")
        require_known(methods, INCREMENTAL_METHODS, "method")
        sizes = sorted(set(memory_sizes))
        sweep: Variants = {
            f"memory {size}{suffix}": ("e2mc", {"memory": size, "entities": not suffix})
            for size in sizes
            for suffix in ("", " without entities")
        }
        offered: tuple[Variants, ...] = {method: (method, {}) for method in methods}, ABLATIONS, sweep
        plan = {
            part: variants if part in parts else {}
            for part, variants in zip(EXPERIMENTS, offered, strict=True)
        }
        runs = self._runs({name: variant for variants in plan.values() for name, variant in variants.items()})
        results = {part: {name: mean_over_seeds(runs[name]) for name in plan[part]} for part in EXPERIMENTS}
        finals = iter(result["average_accuracy"][-1] for result in results["memory"].values())
        entity_map = runs["e2mc"][0]["map"] if "e2mc" in runs else None
        for entity in entity_map["entities"] if entity_map else ():
            entity["disease"] = self.spellings.get(entity["disease"], entity["disease"])
        return {
            "seeds": len(self.splits),
            "stages": [[self._described(stage) for stage in stages] for stages in self.splits],
            "settings": {**self.settings, **{name: str(value) for name, value in self.reading.items()}},
            **results,
            "memory": [
                {"size": size, "with_entities": full, "without_entities": bare}
                for size, full, bare in zip(sizes, finals, finals, strict=False)
            ],
            "entity_map": entity_map,
        }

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
