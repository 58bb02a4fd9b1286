"""Findings are marked up as <assertion finding>, or <assertion/cue finding> to check the cue too."""

import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

from nosos.entities.assertion import Cues, roles, scopes
from nosos.entities.entity import ASSERTIONS, PRESENT
from nosos.entities.reader import Reader
from nosos.runtime import compiled
from nosos.runtime.arrays import State
from nosos.text.characters import LINE_BREAK
from nosos.text.tokens import tokenize

MARK = re.compile(r"<(\w+)(?:/(\S+))? ([^>]+)>")

BEFORE = [
    "Swab is negative for <negated/negative_for influenza>",
    "She DENIES <negated/DENIES chest pain>.",
    "He doesn’t have a <negated rash>",
    "The scan did not show any <negated fracture>",
    "Does not give a history of <negated asthma>",
    "Denies: <negated fever>, <negated chills>",
    "Abdomen <present soft>, non-<negated/non tender>",
    "not <negated pale> or <negated jaundiced>",
    "No <negated rash>, nor did he have <negated itch>",
    "no <negated change in vision> or <negated diplopia>",
    "否认<negated/否认 高血压>病史",
    "雙肺未聞及<negated/未聞及 濕囉音>",
    "不<negated/不 发烧>，<present 咳嗽>",
    "不<negated 痛>不<negated 痒>",
    "无<negated 尿频>、<negated 尿急>",
    "无<negated 意识障碍>",
    "无<negated 发热> no <negated cough>",
]
AFTER = [
    "<negated/no Wheeze>: no",
    "<negated Wheeze> - none",
    "<negated/无 发热>：无",
    "<negated/(-) 压痛>(-)",
    "<present 压痛>（+），<negated 反跳痛>（－）",
    "<present 右下腹压痛>（+）<negated 反跳痛>（-）",
    "<present 压痛>阳性<negated 反跳痛>阴性",
    "<present cough> (+) <negated fever> (-) <present rash> (+)",
    "(+) <present cough> (-) <negated fever> (+) <present rash>",
    "(-) <negated fever>, (+) <present cough>",
    "<present Abdomen>: (-) <negated rebound>",
    "<negated Rebound>: (-)",
    "No <negated rash>, <present swab> (+)",
    "<negated Fever>: no\n<present Cough>: yes",
    "<negated Fever>: no <present Cough>: yes",
    "<negated 发热>：无 <present 咳嗽>：有",
    "<present Lungs>: no <negated wheeze> <present Heart>: regular",
    "<negated Pneumonia> was ruled out by <present CT>",
    "<negated HIV>, <negated HBV> and <negated HCV> were negative",
    "Has a <present cough> and the <negated swab> was negative",
    "<present Cough>, <negated swab> negative",
    "<present Chest pain> with negative <negated troponin>",
    "<negated Ileus>, resolved.",
    "Now <negated/free pain> free",
    "<present 咳嗽>，<negated 支原体>阴性",
]
LISTS = [
    "Denies:\n- <negated fever>\n• <negated wheeze>\n- <negated chest tightness>\n<present Hot toe>.",
    "ROS negative for:\n<negated fever>\n<negated shortness of breath>\nPositive for:\n<present cough>",
    "否认：\n<negated 发热>\n<negated 咳嗽>\n\n<present 头痛>",
    "w/o <negated fever>, w/ <present cough>",
    "Family history: none. <present Hot toe>.",
    "FH: <family diabetes>. Patient has a <present hot toe>.",
    "PMH: patient has <historical gout>",
    "家族史：无特殊。3天前出现<present 发热>",
    "家族史：<family 糖尿病>。患者3天前<present 发热>",
    "neither <negated/neither cough> nor <negated/nor fever>",
    "无<negated/无 咳嗽>、<negated/无 咳痰>、<negated/无 胸闷>",
    "Denies <negated fever>, <negated chills>, <negated shortness of breath>, <negated nausea>",
    "No <negated fever>, severe <negated headache> or <negated vomiting>",
    "No <negated pain> with urination, <negated hematuria> or <negated frequency>",
    "No <negated rashes>, <negated lesions>, and <negated ulcers> are noted",
    "No <negated nausea>/<negated vomiting>",
    "无<negated 发热>，<negated 咳嗽>等不适",
    "无<negated 恶心><negated 呕吐>及<negated 腹泻>",
]
SCOPE_ENDS = [
    "无<negated 咳嗽>，但有<present 胸痛>",
    "No <negated fever> but has a <present rash>",
    "No <negated fever>. <present Cough> at night",
    "No <negated fever>, has a <present cough>",
    "No <negated fever>, mild <present cough>",
    "No <negated fever>, <present cough> for 3 days",
    "No <negated fever> and a dry <present cough>",
    "No <negated murmur> and the <present ankle> is <present swollen>",
    "No <negated fever>, possible <uncertain pneumonia>",
    "NO <negated LOC> AFTER <present FALL>",
    "NO <negated LOC> PT HAS <present HEADACHE>",
    "Sore throat (no <negated fever>) and <present cough>",
    "No cause for the <present pain> was found",
    "没有<negated 发烧>就是<present 咳嗽>",
    "没有<negated 发烧> <present 咳嗽>厉害",
    "没有<negated 发烧>，<present 咳嗽>，<present 流鼻涕>",
    "无<negated 发热>伴<present 头痛>",
]
LINES_AND_STOPS = [
    "No <negated fever>\n<present Cough>\n<present Rash>",
    "No <negated fever>\r\n- <present cough>",
    "Denies <negated fever>, <negated chills> or\n<negated night sweats>",
    "The patient came to the clinic this morning and she denies any recent <negated chest\npain>",
    "Denies:\n<negated fever>, <negated chills>\n\n<present Cough>",
    "No <negated fever> over 38.5 or <negated rigors>",
    "No red flags, e.g. <negated weight loss>",
    "Negative for <negated C. diff> and <negated norovirus>",
]
FALSE_CUES = [
    "Cannot sleep because of <present back pain>",
    "no improvement in <present cough>",
    "No change in the <present rash>",
    "Ibuprofen did not relieve the <present headache>",
    "Not only <present cough>",
    "Gram negative <present sepsis>",
    "<present non-productive cough>",
    "non-small cell <present lung cancer>",
    "<present loss of appetite> and <present nausea>",
    "无明显诱因出现<present 头痛>",
    "<present 四肢无力>、<present 头晕>",
    "<present 腹部不适>",
    "<present 食欲不振><present 恶心>",
    "<present 睡不着><present 头疼>",
    "胃<present 不舒服><present 反酸>",
    "吃药没有好转<present 咳嗽>加重",
    "<present 嗓子疼>吃药也没有效果",
]
CUES_INSIDE_ENTITIES = [
    "<present 无脉症>、<present 头晕>",
    "<present migraine without aura> and <present nausea>",
    "<present HER2 negative> tumour",
    "无<negated/无 四肢无力>",
    "No <negated/No non-productive cough>",
    "Denies <negated/Denies loss of appetite>",
]
UNCERTAIN = [
    "<uncertain/cannot_be_excluded Pneumonia> cannot be excluded",
    "不排除<uncertain/不排除 肺炎>",
    "<uncertain Fracture> is not ruled out",
    "r/o <uncertain appendicitis>",
    "<present Cough> likely due to <uncertain reflux>",
    "<present 咳嗽>，<uncertain 肺炎>可能",
    "<uncertain 结核>待排",
    "<present 头痛>是不是<uncertain 感冒>",
    "有没有<uncertain 骨折>",
]
FAMILY = [
    "Mother had <family/Mother breast cancer>",
    "父亲有<family/父亲 高血压>",
    "Father died of a <family stroke>. <present Headache> today",
    "His mother and sister both have <family asthma>, <family eczema> and <family hay fever>",
    "<family Colon cancer> in her father",
    "Family history of <family gout>, presents with <present toe pain>",
    "No family history of <negated gout>",
    "母亲患有<family 糖尿病>，本人<present 口渴>",
    "有<family 高血压>家族史",
    "mom states child <present fell>",
    "Brought in by mother with <present fever>",
    "Mother has noticed a <present rash>",
    "妈妈说孩子<present 发烧>",
    "我父亲<present 咳嗽>三天",
    "我妈妈有点<present 头晕>",
]
HISTORICAL = [
    "History of <historical/History_of asthma>, <historical gout> and <historical migraine>",
    "h/o <historical stroke>, now with <present weakness>",
    "s/p <historical appendectomy>",
    "No history of <negated seizures>",
    "既往有<historical 哮喘>，现在<present 咳嗽>",
    "<historical 高血压>病史十年",
    "History of present illness: <present cough>",
    "3-day history of <present cough>",
    "HIP PAIN S/P <present FALL>",
    "现病史：<present 咳嗽>",
]
HYPOTHETICAL = [
    "Return if <hypothetical fever> develops",
    "Call if he has <hypothetical vomiting>, <hypothetical rash> or <hypothetical drowsiness>",
    "If no <hypothetical fever>, go home. <present Cough> persists",
    "如出现<hypothetical 发热>请及时就诊",
    "Feels as if <present choking>",
]
HEADINGS = [
    "Family history:\nExamination:\n<present swollen toe>",
    "Family history:\n<family Diabetes>\n<family Gout>\nExamination:\n<present swollen toe>",
    "FAMILY HISTORY\n\n<family Diabetes>.\n\nPHYSICAL EXAM\n\n<present Wheeze>",
    "Family history:\nMother: <family asthma>\nFather: <family gout>\nSkin: <present rash>",
    "Family history: <family diabetes>, no <negated cancer>. Exam: <present wheeze>",
    "PMH: <historical asthma>. <historical Gout>. Presents with <present cough>",
    "Past medical history:\n- <historical asthma>\n\n<present Cough> since Monday",
    "Past history and family history: <historical renal calculus>",
    "既往史：<historical 高血压>，<historical 糖尿病>。查体：<present 压痛>",
    "【家族史】<family 糖尿病>【体格检查】<present 水肿>",
]
SHORTHAND = [
    line.replace("⏎", "\n").replace("⇥", "\t")
    for line in Path(__file__).with_name("shorthand.txt").read_text("utf-8").splitlines()
    if line and not line.startswith("#")
]
SENTENCES = [
    *SHORTHAND,
    *BEFORE,
    *AFTER,
    *LISTS,
    *SCOPE_ENDS,
    *LINES_AND_STOPS,
    *FALSE_CUES,
    *CUES_INSIDE_ENTITIES,
    *UNCERTAIN,
    *FAMILY,
    *HISTORICAL,
    *HYPOTHETICAL,
    *HEADINGS,
]


def plain(marked):
    return MARK.sub(r"\3", marked)


def jumbles(count):
    """Seeded notes of cues, marks and findings in any order."""
    phrases = [names.split("|") for names in Cues().state().facts.values()] + [
        ["cough", "Rash", "咳嗽", "3", "\n"]
    ] * 12
    rng = random.Random(0)
    return [
        rng.choice(["", " "]).join(rng.choice(rng.choice(phrases)) for _ in range(rng.randrange(12)))
        for _ in range(count)
    ]


@pytest.mark.parametrize("marked", SENTENCES)
def test_marked_sentence(marked):
    text, marks = plain(marked), list(MARK.finditer(marked))
    tokens = tokenize([text])
    starts = [len(plain(marked[: mark.start()])) for mark in marks]
    ends = [start + len(mark[3]) for start, mark in zip(starts, marks, strict=True)]
    found = (
        Cues().scopes(tokens).of(tokens, tokens.starts.searchsorted(starts), tokens.starts.searchsorted(ends))
    )

    assert marks
    assert [ASSERTIONS[code] for code in found.assertions] == [mark[1] for mark in marks]
    for mark, start, end in zip(marks, found.cue_starts, found.cue_ends, strict=True):
        assert (start == end == -1) == (mark[1] == "present")
        if mark[2]:
            assert text[start:end] == mark[2].replace("_", " ")


def test_the_lexicons_entities_read_as_their_marks():
    checked = 0
    for marked, entities in zip(SHORTHAND, Reader().entities([*map(plain, SHORTHAND)]), strict=True):
        for mark in MARK.finditer(marked):
            start = len(plain(marked[: mark.start()]))
            for entity in entities:
                if entity.start < start + len(mark[3]) and start < entity.end:
                    assert entity.assertion == mark[1], marked
                    checked += 1
    assert checked > len(SHORTHAND)


@pytest.mark.parametrize(
    "text",
    [
        "mom states child fell",
        "妈妈说孩子发烧",
        "我父亲咳嗽三天",
        "睡不着不舒服没有好转",
        "四肢无力食欲不振",
        "",
    ],
)
def test_no_token_of_a_plain_complaint_is_marked(text):
    assert (Cues().scopes(tokenize([text])).assertions == PRESENT).all()


def test_a_note_is_read_the_same_alone_and_among_others():
    texts = [*map(plain, SENTENCES), *jumbles(1500)]
    alone = [Cues().scopes(tokenize([text])).assertions for text in texts]
    np.testing.assert_array_equal(Cues().scopes(tokenize(texts)).assertions, np.concatenate(alone))


def marks_of_words(texts):
    tokens = tokenize(texts)
    return Cues().scopes(tokens).assertions[tokens.kinds != LINE_BREAK]


@pytest.mark.parametrize(
    "saved",
    [lambda text: text.replace("\n", "\r\n"), lambda text: f"\n {text} \n\n", lambda text: f"{text}\n"],
    ids=["CRLF", "padded", "final line break"],
)
def test_how_a_note_was_saved_changes_nothing(saved):
    texts = [text.replace("\r", "").strip() for text in (*map(plain, SENTENCES), *jumbles(1500))]
    np.testing.assert_array_equal(marks_of_words(list(map(saved, texts))), marks_of_words(texts))


def test_interpreted_and_compiled_scopes_agree(monkeypatch):
    tokens = tokenize([*map(plain, SENTENCES), *jumbles(1500)])
    monkeypatch.setattr(compiled, "INTERPRETED_ITEMS", 0)
    fast = Cues().scopes(tokens)
    monkeypatch.setattr(scopes, "_mark_scopes", scopes._mark_scopes.__wrapped__)
    for got, wanted in zip(Cues().scopes(tokens), fast, strict=True):
        np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize(
    ("cue", "item", "longest"),
    [("no ", "cough or ", roles.LONGEST_SCOPE), ("Family history: ", "gout ", roles.LONGEST_SECTION)],
)
def test_a_scope_is_bounded(cue, item, longest):
    assert np.count_nonzero(Cues().scopes(tokenize([cue + item * 500])).assertions) == longest


def test_restored_cues_are_the_saved_ones_and_not_the_bundled_ones():
    facts = json.loads(json.dumps(Cues().state().facts))
    facts["negated.before"] = "sans"
    marks = Cues.restore(State(facts)).scopes(tokenize(["sans fever", "without fever"])).assertions
    assert [ASSERTIONS[code] for code in marks] == ["present", "negated", "present", "present"]


def test_no_phrase_is_blank_or_listed_under_two_assertions():
    owners = {}
    for name, phrases in Cues().state().facts.items():
        group = name.partition(".")[0]
        for phrase in phrases.split("|"):
            assert phrase
            assert group == "grammar" or owners.setdefault(phrase, group) == group
