"""How terms combine into entities: one pattern over a note in which each term or other token is a letter."""

import re

# A guarded term has its type's letter in lower case.
LETTERS = {
    "place": "P",
    "body_part": "B",
    "feature": "F",
    "symptom": "S",
    "disease": "D",
    "test": "T",
    "treatment": "X",
    "number": "N",
    "time_unit": "W",
    "unit": "U",
    "preposition": "I",
    "article": "A",
    "link": "L",
    "ignore": "_",
}
OTHER_TYPE, DIGITS, OTHER_TOKEN = "E", "0", "_"
MARKS = {"-": "-", "~": "-", ".": ".", ",": ",", "/": "/", ":": ":", "=": ":", "x": "*", "×": "*", "*": "*"}

# Every repeat is bounded, so the time taken is linear in a note's length.
_SITE = r"(?:[Pp]-?){0,3}[Bb](?:-?[Bb]){0,3}"
_MODIFIERS = rf"(?:(?:{_SITE}[Pp]?L?|P|[Ff])-?){{1,6}}"
_NUMBER = r"(?:0(?:[.,]0){0,2}N?|N{1,4})"
_RANGE = rf"{_NUMBER}(?:[-/*]{_NUMBER}){{0,2}}"

ENTITY = re.compile(
    rf"""
    (?=[^_.,/:*-])(?:
      (?P<symptom> (?:{_MODIFIERS}s?[Ss] | s?S) (?:IA?{_SITE})? | sIA?{_SITE} )
    | (?P<disease> (?:{_MODIFIERS}[Dd] | D) (?:IA?{_SITE})? | dIA?{_SITE} )
    | (?P<test> (?:{_SITE}|P)[Tt] | T )
    | (?P<treatment> (?:{_SITE}|P)[Xx] | X )
    | (?P<body_part> (?:[Pp]-?){{1,3}}[Bb](?:-?[Bb]){{0,3}} | b?B(?:-?[Bb]){{0,3}} )
    | (?P<feature> F )
    | (?P<duration> (?:{_RANGE}-?W){{1,3}}N? )
    | (?P<measurement> (?:{_NUMBER}U\*){{0,2}}{_RANGE}-?U(?:/[UW]){{0,2}} | (?:(?<=T)|(?<=T[:IL])){_RANGE} )
    | (?P<other> E )
    )""",
    re.VERBOSE,
)

# What a listed term must consist of to be split into parts: 头痛 is, and 恶心 is not.
COMPOUND = re.compile(r"[PpBbFfL-]+s?[SsDdTtXxBb](?:IA?[PpBb]+)?|[SsDd]IA?[PpBb]+|s[Ss]")
