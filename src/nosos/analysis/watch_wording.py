"""What `watch` found, in the sentences that the terminal and the report both show."""

from collections.abc import Mapping, Sequence
from typing import Any

from nosos.runtime.wording import counted, listed, percent


def verdict(found: Mapping[str, Any]) -> str:
    notes, groups = counted(found["notes"], "new note"), len(found["clusters"])
    names = {"mix": "the mix of diseases", "novelty": "the share of novel notes", "wording": "the wording"}
    changed = [
        name for kind, name in names.items() if found["drift"][kind] and found["drift"][kind]["changed"]
    ]
    if found["drift"]["wording"] is None:
        first = f"This model cannot look for groups among the {notes}."
    else:
        count = counted(groups, "group") if groups else "no group"
        first = f"Among {notes}, found {count} that no learned disease explains."
    return f"{first} " + (
        f"What has changed: {listed(changed)}." if changed else "Nothing else has clearly changed."
    )


def cluster_facts(cluster: Mapping[str, Any]) -> dict[str, str]:
    """All but its ids. What the notes do not tell is left out."""
    dates = cluster["dates"]
    facts = {
        "Words": ", ".join(cluster["words"]),
        "Notes": f"{cluster['notes']:,}, where about {cluster['expected']:,} were expected",
        "Dates": f"{dates['first']} to {dates['last']}" if dates else "",
        "Sites": with_counts(cluster["sites"], "site"),
        "Novelty": f"{cluster['novelty']:.2f}, in the middle note",
        "Taken for": with_counts(cluster["taken_for"]),
        "Recorded": with_counts(cluster["recorded"]),
    }
    return {name: value for name, value in facts.items() if value}


def novel_share(novelty: Mapping[str, Any]) -> str:
    return (
        f"{percent(novelty['share'])} of the notes are novel ({percent(novelty['low'])} to "
        f"{percent(novelty['high'])}), where {percent(novelty['expected_share'])} is usual."
    )


def with_counts(entries: Sequence[Mapping[str, Any]], name: str = "label") -> str:
    return listed([f"{entry[name]} ({entry['notes']:,})" for entry in entries], 8)


def changes(drift: Mapping[str, Any]) -> dict[str, list[tuple[str, str, str]]]:
    """Each disease and word that has changed, with its share of the notes now and its expected share."""
    wording = drift["wording"] or {"commoner": [], "rarer": []}
    parts = {
        f"{drift['mix']['source'].capitalize()} disease": ("label", drift["mix"]["diseases"][:20]),
        "Word": ("word", wording["commoner"] + wording["rarer"]),
    }
    return {
        title: [(row[name], percent(row["share"], 1), percent(row["expected_share"], 1)) for row in rows]
        for title, (name, rows) in parts.items()
        if rows
    }
