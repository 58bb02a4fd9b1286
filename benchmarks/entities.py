"""Score the lexicon, and time it beside medspaCy: python benchmarks/entities.py DATA [--medspacy PYTHON]

DATA holds cmedqaner/{train,test}.bio and maccrobat/{train,test}/. medspaCy needs an older NumPy, so PYTHON is
the interpreter of an environment of its own. Times are CPU seconds on one thread, after a warm-up.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from nosos.entities.entity import Entity
from nosos.entities.reader import Reader
from nosos.entities.tagger import read_annotations

Place = tuple[int, int]
TYPES = {
    "cmedqaner": {"symptom": "symptom", "body_part": "body", "test": "test", "treatment": "treatment"},
    "maccrobat": {"symptom": "Sign_symptom", "body_part": "Biological_structure"},
}
ROUNDS = 3

# The default pipeline (sentences, terms, ConText), given the same English terms.
MEDSPACY = """
import json, sys, time
import medspacy
from loguru import logger
from medspacy.ner import TargetRule

logger.remove()
terms, texts, rounds = json.load(sys.stdin)
nlp = medspacy.load()
nlp.get_pipe("medspacy_target_matcher").add([TargetRule(term, kind) for term, kind in terms.items()])
seconds = []
for _ in range(rounds + 1):
    started = time.process_time()
    found = [(entity.text, entity._.is_negated) for note in nlp.pipe(texts) for entity in note.ents]
    seconds.append(time.process_time() - started)
print(json.dumps([min(seconds[1:]), len(found), medspacy.__version__]))
"""


def wholes(entities: list[Entity], kind: str) -> list[Place]:
    return [(entity.start, entity.end) for entity in entities if entity.type == kind]


def sub_entities(entities: list[Entity], kind: str) -> list[Place]:
    """In "left knee pain", the symptom is "pain" and the body part is "left knee" with its place."""
    kinds = {kind, "place"} if kind == "body_part" else {kind}
    places = []
    for entity in entities:
        parts = [part for part in entity.parts or (entity,) if part.type in kinds]
        if any(part.type == kind for part in parts):
            places.append((parts[0].start, parts[-1].end))
    return places


def share_met(these: list[list[Place]], those: list[list[Place]], exactly: bool) -> float:
    met = [
        place in others if exactly else any(place[0] < end and start < place[1] for start, end in others)
        for places, others in zip(these, those, strict=True)
        for place in places
    ]
    return sum(met) / len(met)


def score(reader: Reader, name: str, path: Path) -> None:
    notes = read_annotations(path)
    entities = reader.entities([note.text for note in notes])
    for kind, theirs in TYPES[name].items():
        gold = [[span[:2] for span in note.spans if span.type == theirs] for note in notes]
        for level in (wholes, sub_entities):
            found = [level(own, kind) for own in entities]
            shares = [
                share_met(*pair, exactly)
                for exactly in (True, False)
                for pair in ((found, gold), (gold, found))
            ]
            figures = "".join(f"{share:11.3f}" for share in shares)
            print(f"{name:11}{kind:11}{level.__name__:13}{sum(map(len, gold)):6}{figures}")


def fastest(job: Callable[[], object]) -> float:
    seconds = []
    for _ in range(ROUNDS + 1):
        started = time.process_time()
        job()
        seconds.append(time.process_time() - started)
    return min(seconds[1:])


def race(reader: Reader, texts: list[str], python: str | None) -> None:
    size = sum(map(len, texts))
    batched = fastest(lambda: reader.entities(texts))
    singly = fastest(lambda: [reader.entities([text]) for text in texts])
    print(f"\n{len(texts)} notes, {size:,} characters, {sum(map(len, reader.entities(texts))):,} entities")
    print(f"nosos: {size / batched:,.0f} characters a second; one note a call, {size / singly:,.0f}")
    if python:
        terms = {term: kind for term, kind in reader.terms.items() if term.isascii() and kind != "place"}
        job = json.dumps([terms, texts, ROUNDS])
        done = subprocess.run(
            [python, "-c", MEDSPACY], input=job, stdout=subprocess.PIPE, text=True, check=True
        )
        seconds, count, version = json.loads(done.stdout.splitlines()[-1])
        print(f"medspaCy {version}: {size / seconds:,.0f} characters a second, {count:,} entities")
        print(f"nosos is {seconds / batched:.0f}x as fast; one note a call, {seconds / singly:.0f}x")


def growth(reader: Reader, samples: dict[str, str]) -> None:
    lengths = (10_000, 100_000, 1_000_000)
    print(f"\n{'microseconds a character':26}" + "".join(f"{length:11,}" for length in lengths))
    for name, sample in samples.items():
        notes = [(sample * (length // len(sample) + 1))[:length] for length in lengths]
        costs = [fastest(lambda note=note: reader.entities([note])) / len(note) for note in notes]
        print(f"{name:26}" + "".join(f"{cost * 1e6:11.2f}" for cost in costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--medspacy", metavar="PYTHON")
    given, reader = parser.parse_args(), Reader()
    chinese, english = given.data / "cmedqaner" / f"{given.split}.bio", given.data / "maccrobat" / given.split
    print(f"{'':35}{'spans':>6}{'exact P':>11}{'exact R':>11}{'overlap P':>11}{'overlap R':>11}")
    score(reader, "cmedqaner", chinese)
    score(reader, "maccrobat", english)

    reports, answers = ([note.text for note in read_annotations(path)] for path in (english, chinese))
    race(reader, reports, given.medspacy)
    endless = "no sharp left knee pain, "
    growth(
        reader, {"English": "\n".join(reports), "Chinese": "\n".join(answers), "one endless list": endless}
    )


if __name__ == "__main__":
    main()
