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
    calibration, codes = facts["calibration"], facts["codes"]
    uses = "diagnose and be merged" if facts["for_merging"] else "diagnose"
    reading = facts["reading"] | {
        "fields": "+".join(facts["reading"].get("fields", ())),
        "level": facts["level"],
    }
    for name, value in {
        "Method": facts["method"] + f", exported: it can only {uses}" * facts["exported"],
        "Settings": ", ".join(f"{name}={value}" for name, value in facts["settings"].items()),
        "Reading": ", ".join(f"{name}={value}" for name, value in reading.items() if value),
        "Rules": facts["older_rules"]
        and "It reads notes by the older rules that it was made with. A new model reads better.",
        "Codes": codes and f"{codes['name']}, {counted(codes['codes'], 'code')}",
        "Relabelled": listed([f"{old} to {new}" for old, new in facts["relabelled"].items()], 5),
        "Withdrawn": facts["forgotten_for_good"]
        and f"{counted(facts['forgotten_for_good'], 'record')}, for good",
        "Learned": f"{counted(len(facts['diseases']), 'disease')} from {counted(facts['notes'], 'note')}",
        "Calibrated": f"to {calibration['coverage']:.0%}, on {calibration['notes']:,} notes"
        if calibration
        else "no",
        "Notes kept": f"{facts['notes_kept']:,}",
        "It holds": facts["patient_data"],
    }.items():
        if value:
            print(printable(f"{name + ':':<12}{value}"))
    print()
    print_table(
        ["stage", "date", "notes", "diseases", "new", "right before learning", "files"],
        (
            (
                s["stage"],
                s["date"],
                s["notes"],
                len(s["diseases"]),
                len(s["new_diseases"]),
                "{accuracy:.0%} of {notes:,}".format_map(s["before"]) if "before" in s else "",
                listed(s["files"], 3),
            )
            for s in facts["stages"]
        ),
    )
    print()
    print_table(["disease", "notes"], (disease.values() for disease in facts["diseases"]))
