"""nosos info: what a model knows, and what its file holds."""

import nosos
from nosos.cli import options
from nosos.cli.output import counted, listed, print_json, print_table, printable


def info(model_file: options.ModelFile, json: options.Json = False) -> None:
    """Show a model's diseases, stages and settings, and what patient data its file holds."""
    facts = nosos.load(model_file).info()
    if json:
        print_json(facts)
        return
    calibration = facts["calibration"]
    for name, value in {
        "Method": facts["method"] + (", exported: it can only diagnose" if facts["exported"] else ""),
        "Settings": ", ".join(f"{name}={value}" for name, value in facts["settings"].items()),
        "Learned": f"{counted(len(facts['diseases']), 'disease')} from {counted(facts['notes'], 'note')}",
        "Calibrated": f"to {calibration['coverage']:.0%}, on {calibration['notes']:,} notes"
        if calibration
        else "no",
        "Notes kept": f"{facts['notes_kept']:,}",
        "It holds": facts["patient_data"],
    }.items():
        print(printable(f"{name + ':':<12}{value}"))
    print()
    print_table(
        ["stage", "date", "notes", "diseases", "new", "files"],
        (
            (
                s["stage"],
                s["date"],
                s["notes"],
                len(s["diseases"]),
                len(s["new_diseases"]),
                listed(s["files"], 3),
            )
            for s in facts["stages"]
        ),
    )
    print()
    print_table(["disease", "notes"], (disease.values() for disease in facts["diseases"]))
