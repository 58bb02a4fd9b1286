"""The E²MC paper's experiments: all methods (Fig. 4, Table 1), ablations (Fig. 5), memory size (Fig. 6)."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any

from nosos.methods import method_named
from nosos.model import Model
from nosos.runtime.errors import NososError
from nosos.studies.lifelong_run import run_stages, summed_up
from nosos.studies.runner import Job, file_fingerprint, fingerprint, run_jobs
from nosos.studies.stages import Stage

PARTS = ("methods", "ablations", "memory")
METHODS = ("closed-form", "joint", "e2mc", "replay", "mbpa", "gem", "agem", "ewc", "finetune")
STAGED = (*METHODS, "entm")
MEMORY_SIZES = (32, 64, 128, 256)

Variants = dict[str, tuple[str, dict[str, Any]]]
ABLATIONS: Variants = {
    "e2mc": ("e2mc", {}),
    "without entities": ("e2mc", {"entities": False}),
    "without attention": ("e2mc", {"attention": False}),
    "without alignment": ("replay", {}),
    "without our additions": ("e2mc", {"herding": False, "retention": 0, "correct_sampling": False}),
}


@dataclass(frozen=True)
class Study:
    splits: Sequence[list[Stage]]  # for the seeds 0, 1 and so on
    folder: Path
    settings: Mapping[str, Any] = field(default_factory=dict)  # each goes to the methods that have it
    reading: Mapping[str, Any] = field(default_factory=dict)  # the models' sections, lexicon and tagger
    spellings: Mapping[str, str] = field(default_factory=dict)  # of the diseases

    def run(
        self,
        parts: Collection[str] = PARTS,
        methods: Sequence[str] = METHODS,
        memory_sizes: Sequence[int] = MEMORY_SIZES,
    ) -> dict[str, Any]:
        """What `nosos study lifelong` writes as JSON."""
        if unknown := [part for part in parts if part not in PARTS]:
            raise NososError(f"There is no part {unknown[0]!r}. Choose from: {', '.join(PARTS)}.")
        if others := [method for method in methods if method not in STAGED]:
            raise NososError(
                f"There is no method {others[0]!r} with stages. Choose from: {', '.join(STAGED)}."
            )
        sizes = sorted(set(memory_sizes))
        sweep: Variants = {
            f"memory {size}{suffix}": ("e2mc", {"memory": size, "entities": not suffix})
            for size in sizes
            for suffix in ("", " without entities")
        }
        offered: tuple[Variants, ...] = {method: (method, {}) for method in methods}, ABLATIONS, sweep
        plan = {
            part: variants if part in parts else {} for part, variants in zip(PARTS, offered, strict=True)
        }
        runs = self._runs({name: variant for variants in plan.values() for name, variant in variants.items()})
        results = {part: {name: summed_up(runs[name]) for name in plan[part]} for part in PARTS}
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

    def _described(self, stage: Stage) -> dict[str, Any]:
        diseases = dict.fromkeys(stage.train.principal)
        return {
            "values": [] if set(stage.groups) == set(diseases) else stage.groups,
            "diseases": [self.spellings.get(disease, disease) for disease in diseases],
            "train": len(stage.train.texts),
            "test": len(stage.test.texts),
        }

    def _runs(self, variants: Variants) -> dict[str, list[dict[str, Any]]]:
        """Every model is made before any is run, so that a wrong setting costs no time."""
        names = {
            method: {setting.name for setting in fields(method_named(method).Settings)} - {"seed"}
            for method, _ in variants.values()
        }
        known = sorted(set().union(*names.values()))
        if unknown := [name for name in self.settings if name not in known]:
            raise NososError(f"No chosen method has a setting {unknown[0]!r}. They have: {', '.join(known)}.")
        jobs = []
        for seed, stages in enumerate(self.splits):
            data = fingerprint(stages)
            for name, (method, own) in variants.items():
                shared = {key: value for key, value in self.settings.items() if key in names[method]}
                model = Model(method, **self.reading, **(shared | own), seed=seed)
                settings = asdict(model.settings)
                files = [
                    file_fingerprint(Path(settings[key]))
                    for key in ("vectors", "encoder")
                    if settings.get(key)
                ]
                recipe = ["lifelong", method, settings, files, model.sections.mode, model.reader.digest, data]
                run = partial(run_stages, model, stages, mapped=method == "e2mc" and seed == 0)
                jobs.append(Job(f"{name}, seed {seed}", recipe, run))
        results = run_jobs(jobs, self.folder)
        return {name: results[place :: len(variants)] for place, name in enumerate(variants)}
