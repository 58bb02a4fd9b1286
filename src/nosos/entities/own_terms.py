"""Read the user's lexicon: an OBO ontology, or a table with the columns term and type."""

import re
from pathlib import Path

from nosos.notes.column_names import plain
from nosos.notes.file import File
from nosos.notes.tables import read_table
from nosos.runtime.errors import NososError

MAX_TERM_CHARACTERS = 200

# An ontology that is not named here gives its terms the type of its own name.
_ONTOLOGY_TYPES = {
    "symp": "symptom",
    "hp": "symptom",
    "doid": "disease",
    "mondo": "disease",
    "uberon": "body_part",
    "fma": "body_part",
    "chebi": "drug",
    "dron": "drug",
    "maxo": "treatment",
}
_COLUMNS = ("term", "type")
_STANZA = re.compile(r"^\[(\w+)\]", re.MULTILINE)
_PREFIX = re.compile(r"^id: *([^\W_]+)[:_]", re.MULTILINE)
_NAME = re.compile(r"^name: *((?:\\.|[^\\!{\r\n])+)", re.MULTILINE)
_SYNONYM = re.compile(r'^synonym: *"((?:\\.|[^\\"\r\n])+)" *(?:EXACT|NARROW)', re.MULTILINE)
_OBSOLETE = re.compile(r"^is_obsolete: *true", re.MULTILINE)


def read_terms(path: Path) -> dict[str, str]:
    """Each term of the file, and its type in snake_case."""
    if not path.is_file():
        raise NososError(f"There is no lexicon file at {path}. Check the path.")
    file = File(path)
    pairs = _ontology(file) if file.suffix == ".obo" else _table(file)
    terms = {" ".join(term.split()): "_".join(re.findall(r"\w+", type_.lower())) for term, type_ in pairs}
    terms.pop("", None)
    if not terms:
        raise NososError(
            f"{path} holds no terms. Give an OBO file, or a table with the columns term and type."
        )
    if untyped := sum(not type_ for type_ in terms.values()):
        raise NososError(f"{untyped:,} of the terms in {path} have no type. Fill in the type column.")
    if max(map(len, terms)) > MAX_TERM_CHARACTERS:
        raise NososError(
            f"A term in {path} is over the limit of {MAX_TERM_CHARACTERS} characters. Remove it."
        )
    return terms


def _ontology(file: File) -> list[tuple[str, str]]:
    """Names and the synonyms that imply them. A broad or related synonym may mean something else."""
    with file.text() as stream:
        _, *pieces = _STANZA.split(stream.read())
    pairs = []
    for kind, stanza in zip(pieces[::2], pieces[1::2], strict=True):
        if kind == "Term" and not _OBSOLETE.search(stanza):
            ontology = prefix[1].lower() if (prefix := _PREFIX.search(stanza)) else file.path.stem
            for name in _NAME.findall(stanza) + _SYNONYM.findall(stanza):
                pairs.append((re.sub(r"\\(.)", r"\1", name), _ONTOLOGY_TYPES.get(ontology, ontology)))
    return pairs


def _table(file: File) -> list[tuple[str, str]]:
    table = read_table(file.path, _COLUMNS)
    header = [plain(name) for name in table.header]
    if any(header.count(name) != 1 for name in _COLUMNS):
        raise NososError(
            f"{file.name} needs one column named term and one named type. Put them in its first row."
        )
    term, type_ = map(header.index, _COLUMNS)
    return [(row[term], row[type_]) for row in table.rows()]
