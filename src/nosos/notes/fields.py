"""One spelling for each name and value of a field: a column, such as age or sex, that a model learns from."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import Any

from nosos.notes.cells import NULLS, cell, map_distinct
from nosos.notes.column_names import plain


def _by_spelling(**spellings: str) -> dict[str, str]:
    return {spelling: name for name, words in spellings.items() for spelling in (name, *words.split())}


_NAMES = _by_spelling(
    age="""ageyears ageyrs ageinyears patientage ageatvisit ageatadmission agemonths ageinmonths agedays
    ageindays 年龄 年齡 患者年龄 月龄 日龄""",
    sex="gender patientsex patientgender 性别 性別 患者性别",
    temperature="temp bodytemperature 体温 體溫",
    heart_rate="heartrate hr pulse 心率 脉搏 脈搏",
    respiratory_rate="respiratoryrate resprate rr 呼吸 呼吸频率",
    blood_pressure="bloodpressure bp 血压 血壓",
    spo2="o2sat oxygensaturation 血氧 血氧饱和度",
    weight="体重 體重",
    height="身高",
)
_SEXES = _by_spelling(
    male="""m man boy masculine 男 男性 ♂ masculino masculin maschile hombre varón homme männlich м муж
    мужской""",
    female="""f woman girl feminine 女 女性 ♀ femenino feminino féminin femminile mujer femme weiblich ж жен
    женский""",
)
_ANSWERS = _by_spelling(yes="y true 是 有", no="n false 否 无 無")
_MISSING = {
    *map(str.casefold, NULLS),
    *("", "--", "—", "/", "?", ".", "unknown", "unk", "missing", "not recorded", "not stated"),
    *("未知", "不详", "不詳", "未测", "未填"),
}
_NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:[.,]\d+)?(?:e[-+]\d\d?)?|\.\d+)"
# Only known units are dropped, so that wards 3A and 3B stay apart.
_UNIT = r"%|°[cf]?|度|mmhg|bpm|/min|次/分钟?|次|kg|公斤|千克|cm|厘米|[mμ]?mol/l|m?g/d?l"
_MEASUREMENT = re.compile(rf"({_NUMBER})(?: ?/ ?({_NUMBER}))? ?(?:{_UNIT})?")
_AGE_UNITS = {  # with how many of each make a year
    r"years?|yrs?|y/?o|y\.o\.|y|周?[岁歲]": 1,
    r"months?|mths?|mos?|m|[个個]?月": 12,
    r"weeks?|wks?|w|[周週]": 365.25 / 7,
    r"days?|d|[天日]": 365.25,
    r"hours?|hrs?|h|小[时時]": 365.25 * 24,
}
_AGE = re.compile(
    "".join(rf"(?:({_NUMBER})[ -]?(?:{unit})[ ,]*)?" for unit in _AGE_UNITS) + "(半)?(?:-?old)?"
)


def field_name(column: str) -> str:
    """`Age` and `年龄` are `age`; `Body Part` is `body_part`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", column))
    return _NAMES.get(plain(column)) or "_".join(re.findall(r"[^\W_]+", words.casefold())) or column


def field_value(column: str, value: Any) -> str:
    """`M` and `男` are `male`; `4.0` and `4岁` are `4`; an age of `6 months` is `0.5`; missing is "".

    `column` is the name as written, since it may give the unit, as `Age (months)` does.
    """
    return _canonical(column, cell(value))


def field_values(column: str, cells: list[str]) -> list[str]:
    return map_distinct(partial(_canonical, column), cells)


def canonical_fields(values: Mapping[str, Any], known: Iterable[str] = ()) -> dict[str, str]:
    """One record's fields. A name that differs from a `known` one only in its spacing becomes that one."""
    names = {plain(name): name for name in known}
    return {
        names.get(plain(field_name(column)), field_name(column)): field_value(column, value)
        for column, value in values.items()
    }


def numbers_in(value: str) -> tuple[float, ...]:
    """The numbers of a canonical value: one, or two as in 120/80. A category has none."""
    is_numeric = re.fullmatch(r"-?\d+(\.\d+)?(/-?\d+(\.\d+)?)?", value)
    return tuple(map(float, value.split("/"))) if is_numeric else ()


def is_missing(text: str) -> bool:
    return text.strip().casefold() in _MISSING


@lru_cache(4096)
def _canonical(column: str, text: str) -> str:
    name = field_name(column)
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split())
    if text in _MISSING or (name == "sex" and text == "u"):
        return ""
    if len(text) > 40 or re.search(r"^\d{16}", text):  # no number, or one that a float would round
        return text
    if name == "sex" and text in _SEXES:
        return _SEXES[text]
    if name == "age" and (years := _years(text, column)) is not None:
        return _spelled(years, 3)
    if name == "temperature" and (found := re.fullmatch(rf"({_NUMBER}) ?(?:°?[cf]|°|度)?", text)):
        degrees = _number(found[1])
        return _spelled(degrees, 2) if degrees < 70 else _spelled((degrees - 32) / 1.8, 1)  # as Celsius
    if found := _MEASUREMENT.fullmatch(text):
        return "/".join(_spelled(_number(part)) for part in found.groups() if part)
    return _ANSWERS.get(text, text)


def _years(text: str, column: str) -> float | None:
    text = text.strip("<>≤≥=+多余 ")  # de-identified ages end at "90+" or ">89"
    if re.fullmatch(_NUMBER, text):
        unit = re.search("month|day|月|日|天", column.casefold())
        text += unit[0] if unit else "y"
    if not (found := _AGE.fullmatch(text)):
        return None
    *amounts, and_a_half = found.groups()
    parts = [
        (_number(amount), a_year)
        for amount, a_year in zip(amounts, _AGE_UNITS.values(), strict=True)
        if amount
    ]
    if not parts:
        return None
    return sum(amount / a_year for amount, a_year in parts) + (0.5 / parts[-1][1] if and_a_half else 0)


def _number(text: str) -> float:
    """A comma before three digits groups thousands, and any other is a decimal comma."""
    return float(re.sub(r"(?<!^0),(?=\d{3}(?!\d))", "", text).replace(",", "."))


def _spelled(number: float, decimals: int = 5) -> str:
    return f"{round(number, decimals) + 0.0:.{decimals}f}".rstrip("0").rstrip(".")
