"""The usual names of columns, as `plain` spells them. Of a role's groups, the first that matches is used."""

import re
import unicodedata


def plain(name: str) -> str:
    """`Chief_Complaint`, `chief complaint *` and `Chief Complaint (free text)` are one name."""
    name = unicodedata.normalize("NFKC", name[:200]).casefold()
    return re.sub(r"(?<=\w)\s*\([^()]*\)\W*$|[\W_]", "", name)


def _groups(*groups: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(group.split()) for group in groups)


# A column that holds the whole note.
TEXT = _groups(
    """text texts note notes notetext clinicalnote clinicalnotes clinicaltext admissionnote triagenote
    medicalnote patientnote progressnote narrative freetext transcription admissionnotes triagenotes
    progressnotes ednote ednotes 病历摘要 病情摘要
    文本 病历 病歷 病历文本 病歷文本 病历内容 病歷內容 病历记录 电子病历 電子病歷 入院记录 入院記錄 正文""",
    """description content document report sentence record casetext reporttext
    描述 内容 內容 记录 記錄 病例 病例描述 文本内容""",
)
# Columns that each hold a part of what is known before the diagnosis. Assessment, impression, plan,
# treatment and hospital course are absent on purpose: they give the diagnosis away.
COMPLAINTS, BACKGROUND, FAMILY_HISTORY = _groups(
    """chiefcomplaint chiefcomplaints complaint complaints presentingcomplaint reasonforvisit cc
    symptom symptoms hpi presentillness historyofpresentillness historyofpresentingcomplaint history
    reviewofsystems ros exam examination physicalexam physicalexamination subjective objective
    主诉 主訴 现病史 現病史 病史 简要病史 入院情况 专科检查 專科檢查
    症状 症狀 症状描述 症狀描述 病情 病情描述 体征 體徵 查体 查體 体格检查 體格檢查""",
    """pmh medicalhistory pastmedicalhistory pasthistory socialhistory allergies
    既往史 过去史 過去史 个人史 個人史 过敏史 過敏史 婚育史 月经史 辅助检查 輔助檢查""",
    "familyhistory 家族史",
)
TEXT_PARTS = COMPLAINTS | BACKGROUND | FAMILY_HISTORY
LABEL = _groups(
    """label labels diagnosis diagnoses disease dx diagnosisname diseasename primarydiagnosis
    principaldiagnosis maindiagnosis finaldiagnosis dischargediagnosis finaldx primarydx
    标签 標籤 诊断 診斷 疾病 病名 病种 病種 疾病名称 疾病名稱 诊断名称 診斷名稱 诊断结果 診斷結果
    疾病诊断 临床诊断 西医诊断
    主诊断 主診斷 主要诊断 主要診斷 出院诊断 出院診斷 最终诊断 最終診斷 出院主诊断 出院主要诊断""",
    """icd icd9 icd10 icd11 icdcode icd9code icd10code diagnosiscode diseasecode dxcode
    诊断编码 診斷編碼 诊断代码 診斷代碼 疾病编码 疾病編碼 icd编码""",
    """admissiondiagnosis admittingdiagnosis condition class target
    入院诊断 入院診斷 初步诊断 初步診斷 门诊诊断 門診診斷""",
)
ID = _groups(
    "id noteid documentid docid recordid rowid 编号 編號 记录号 记录编号 记录id",
    "caseid encounterid visitid admissionid hadmid 就诊号 就診號 就诊id 流水号 病例编号",
    "住院号 住院號 门诊号 門診號",
    "序号 序號",
)
PATIENT = _groups(
    "patientid subjectid personid 患者id 病人id 患者编号 患者編號 病人编号 病人編號",
    "mrn medicalrecordnumber patientnumber patientno 病案号 病案號 病历号 病歷號",
    "patient 患者 病人 住院号 住院號 门诊号 門診號",
)
# Ids that only count the rows of one file. The empty name and "Unnamed: 0" are pandas' index.
SERIAL = frozenset(
    ["", "unnamed0", "index", "row", "rownumber", "rownum", "no", "sn", "序号", "序號", "行号"]
)
DATE = _groups(
    """date visitdate dateofvisit encounterdate admissiondate admitdate dateofadmission arrivaldate
    servicedate dateofservice treatmentdate notedate chartdate
    日期 就诊日期 就診日期 入院日期 门诊日期 记录日期""",
    """datetime timestamp visittime admissiontime admittime arrivaltime notedatetime charttime admitted
    就诊时间 就診時間 入院时间 入院時間 记录时间""",
    "dischargedate dischargetime dischtime createdat 出院日期 出院时间 出院時間 时间 時間",
)
SITE = _groups(
    """site siteid sitename hospital hospitalid hospitalname facility facilityid facilityname
    医院 醫院 医院名称 院区 院區 医疗机构 机构名称""",
    "clinic centre center institution organization organisation caresiteid 机构 機構",
)
ROLES = {"label": LABEL, "id": ID, "patient": PATIENT, "date": DATE, "site": SITE, "text": TEXT}
# The names by which a header is told from a title or a note.
USUAL = TEXT_PARTS.union(*TEXT, *LABEL, *ID, *PATIENT)


# Any name of a column that may hold a diagnosis.
ABOUT_DIAGNOSES = re.compile(
    "diag|dx|icd|disease|condition|comorbid|complicat|label|predict|assess|impression|诊断|診斷|疾病|[并併]发?症"
)
_PRINCIPAL = re.compile("primary|principal|main|主要|主")
_SECONDARY = re.compile("secondary|other|additional|其他|其它|次要|次|副")
_NUMBER = re.compile(r"(?<!icd)(\d{1,2}|[一二三四五六七八九十])$")
_DIAGNOSIS = LABEL[0] | {"diag"}


def is_first_diagnosis(name: str) -> bool:
    """Whether a name is the first of a numbered series, such as `dx1` or `诊断1`."""
    stems = {name.removesuffix(one) for one in ("1", "01", "一")} - {name}
    return not stems.isdisjoint(_DIAGNOSIS | LABEL[1])


def is_further_diagnosis(name: str, label: str) -> bool:
    """Whether a column goes on from the label's, as `dx2` does from `dx1` and `其他诊断` from `主要诊断`."""
    if any(name in group for group in LABEL):
        return False
    stems = {label, _NUMBER.sub("", label), label.removesuffix("1")}
    stems |= {_PRINCIPAL.sub("", stem) for stem in stems}
    if stems & _DIAGNOSIS:
        stems |= _DIAGNOSIS
    bare = _SECONDARY.sub("", name)
    is_numbered = any(
        re.fullmatch(rf"{re.escape(stem)}(\d\d?|[一二三四五六七八九十])", bare) for stem in stems
    )
    return is_numbered or (bare != name and bare in stems)
