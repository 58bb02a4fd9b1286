"""How terms combine into entities: a pattern over a note in which each term or other token is a letter."""

import re
from functools import cache

# A guarded term has its type's letter in lower case.
LETTERS = {
    "place": "P",
    "body_part": "B",
    "feature": "F",
    "symptom": "S",
    "disease": "D",
    "test": "T",
    "treatment": "X",
    "number_word": "N",
    "time_unit": "W",
    "measure_unit": "U",
    "site_preposition": "I",
    "site_article": "A",
    "site_link": "L",
    "test_ending": "Q",
    "treatment_ending": "K",
    "ignore": "_",
}
VITAL_SIGN, OTHER_TYPE, DIGITS, OTHER_TOKEN = "V", "E", "0", "_"
MARKS = {"-": "-", "~": "-", ".": ".", ",": ",", "/": "/", ":": ":", "=": ":", "x": "*", "×": "*", "*": "*"}

# Every repeat is bounded, so the time taken is linear in a note's length.
_ORGAN = r"[Bb](?:-?[Pp]?[Bb]){0,3}"
_SITE = rf"(?:[Pp]-?){{0,3}}{_ORGAN}"
_MODIFIERS = rf"(?:(?>{_SITE}[Pp]?L?|P|[Ff])-?){{1,6}}"
_SITE_AFTER = rf"(?:IA?)?{_SITE}(?![PpBbSsDdTtVXx])"  # unless the site belongs to the next entity
_NUMBER = r"(?:0(?:[.,]0){0,2}N?|N(?:-?N){0,3})"
_RANGE = rf"{_NUMBER}(?:[-/*]{_NUMBER}){{0,2}}"
_QUANTITY = rf"{_RANGE}-?U(?:/[UW]){{0,2}}"
_READING = rf"[:IL]{{0,2}}(?:{_QUANTITY}|(?=0)(?>{_RANGE})(?!-?W))"  # a duration is no reading
_NEVER = "(?!)"


@cache
def entity_pattern(chinese: bool) -> re.Pattern[str]:
    site_after = _NEVER if chinese else _SITE_AFTER  # pain in the knee, swollen ankle
    place_after = "P" if chinese else _NEVER  # 膝关节内侧
    qualifier = "s?" if chinese else ""  # 胀痛
    return re.compile(
        rf"""(?=[^_.,/:*-])(?:
          (?P<vital_sign> V{_READING} | v:?(?:{_QUANTITY}|0\.0) )
        | (?P<named_test> (?:P?[BbDSTVE]-?){{1,3}} Q{{1,3}} )
        | (?P<named_treatment> [PpBb]{{0,6}} [BbXx]{{1,5}} K )
        | (?P<symptom> (?:{_MODIFIERS} {qualifier}[Ss] | {qualifier}S) (?:{site_after})? | s{site_after} )
        | (?P<disease> (?:{_MODIFIERS}[Dd] | D) (?:{site_after})? | d{site_after} )
        | (?P<test> (?:{_SITE}|P)[TtV] | [TV] )
        | (?P<treatment> (?:{_SITE}|P)[Xx] | X )
        | (?P<body_part> (?:(?:[Pp]-?){{1,3}} | (?=b?B)) {_ORGAN} (?:{place_after})? )
        | (?P<feature> F )
        | (?P<duration> (?:{_RANGE}-?W){{1,3}} )
        | (?P<measurement> (?:{_NUMBER}U\*){{0,2}}{_QUANTITY}
                         | (?:(?<=T)|(?<=T[:IL]))(?=0){_RANGE} )
        | (?P<other> E ))""",
        re.VERBOSE,
    )


# What a listed term must consist of to be split into parts: 头痛 does, and 恶心 does not.
COMPOUND = re.compile(r"[PpBbFf][PpBbFfL-]*s?[SsDdTtVXx]|[SsDd](?:IA?)?[PpBb]+|s[Ss]")
