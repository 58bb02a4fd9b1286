import base64
import gzip
import json
from collections import Counter

import pytest

from nosos.notes import Records, open_notes, read_notes
from nosos.notes.labels import disease_key
from nosos.notes.records.fhir_resources import note_texts
from nosos.runtime.errors import NososError

SNOMED, ICD10 = "http://snomed.info/sct", "http://hl7.org/fhir/sid/icd-10-cm"


def attachment(text, kind="text/plain; charset=utf-8", encoding="utf-8"):
    return {"attachment": {"contentType": kind, "data": base64.b64encode(text.encode(encoding)).decode()}}


def document(id, encounter="Encounter/e1", patient="Patient/p1", **more):
    return {
        "resourceType": "DocumentReference",
        "id": id,
        "status": "superseded",
        "subject": {"reference": patient},
        "content": [attachment(f"note {id}")],
        "context": {"encounter": [{"reference": encounter}] if encounter else []},
    } | more


def condition(code, title="", encounter="Encounter/e1", status="confirmed", **more):
    return {
        "resourceType": "Condition",
        "id": f"c{code}",
        "subject": {"reference": "Patient/p1"},
        "encounter": {"reference": encounter},
        "verificationStatus": {"coding": [{"code": status}]},
        "code": {"coding": [{"system": SNOMED, "code": code, "display": title}]},
    } | more


def encounter(**more):
    return {"resourceType": "Encounter", "id": "e1"} | more


def bundle(*resources):
    entries = [{"fullUrl": f"urn:uuid:at-{item.get('id')}", "resource": item} for item in resources]
    return {"resourceType": "Bundle", "entry": entries}


@pytest.fixture
def save(tmp_path):
    def save(*resources):
        (tmp_path / "bundle.json").write_text(json.dumps(bundle(*resources), indent=1))
        return tmp_path / "bundle.json"

    return save


def test_a_bulk_export_goes_by_resource_type_and_reports_what_it_left_out(tmp_path):
    documents = [
        document("a"),
        document("a"),
        document("b", "Encounter/e2"),
        document("c", None),
        document("d", status="entered-in-error"),
        document("e", content=[{"attachment": {"url": "Binary/e"}}]),
        document("f", content=[attachment("%PDF", "application/pdf")]),
        document("g", content=[{"attachment": {"data": "not*base64"}}]),
    ]
    conditions = [condition("0123", "Asthma"), condition("9", "Gout", "Encounter/e2", "refuted")]
    (tmp_path / "1.ndjson").write_text("\n".join(map(json.dumps, [conditions[1], *documents])))
    (tmp_path / "2.ndjson.gz").write_bytes(gzip.compress(json.dumps(conditions[0]).encode()))
    (tmp_path / "manifest.json").write_text('{"output": []}')
    notes = open_notes(tmp_path, labelled=True)
    assert notes.read() == Records.of(["note a"], ["SNOMED:0123 Asthma"], ids=["a"], patients=["p1"])
    assert list(notes.left_out.values()) == [1] * 7
    assert read_notes(tmp_path).labels == ["SNOMED:0123 Asthma", "", ""]
    assert read_notes(tmp_path, labelled=False) == Records.of(
        [f"note {id}" for id in "abc"], None, ids=list("abc"), patients=["p1"] * 3
    )


@pytest.mark.parametrize(
    "form",
    [
        "{kind}/{id}",
        "https://ehr.example/R4/{kind}/{id}/_history/2",
        "urn:uuid:at-{id}",
        "{kind}?identifier=https://ehr.example/Visit/ids|n-{id}",
        "{kind}?identifier=https%3A%2F%2Fehr.example%2FVisit%2Fids%7Cn-{id}",
    ],
)
def test_every_form_of_reference_joins(save, form):
    def identified(kind, id):
        identifier = {"system": "https://ehr.example/Visit/ids", "value": f"n-{id}"}
        return {"resourceType": kind, "id": id, "identifier": [identifier]}

    note = document("a", form.format(kind="Encounter", id="e1"), form.format(kind="Patient", id="p1"))
    path = save(note, identified("Encounter", "e1"), identified("Patient", "p1"), condition("1", "Asthma"))
    assert read_notes(path) == Records.of(["note a"], ["SNOMED:1 Asthma"], ids=["a"], patients=["p1"])


def ranked(*pairs):
    return encounter(diagnosis=[{"condition": {"reference": to}, "rank": rank} for to, rank in pairs])


@pytest.mark.parametrize(
    "resources",
    [
        [condition("1"), condition("2", encounter=""), ranked(("Condition/c1", 10), ("Condition/c2", 2))],
        [condition("1", status="refuted"), condition("2"), ranked(("Condition/c1", 1))],
        [condition("1"), ranked(("#c2", 1)) | {"contained": [condition("2", encounter="")]}],
        [condition("1"), condition("2"), encounter(reasonCode=[condition("2")["code"]])],
        [condition("1"), condition("2", category=[{"coding": [{"code": "encounter-diagnosis"}]}])],
        [condition("1", status="provisional"), condition("2")],
        [condition("1", "Stress (finding)"), condition("2")],
        [condition("1", recordedDate="2020-02-02"), condition("2", recordedDate="2020-02-01")],
        [condition("3"), condition("2")],
        [condition("1", subject={"reference": "Patient/p2"}), condition("2")],
    ],
)
def test_the_rule_for_several_diagnoses(save, resources):
    for ordered in (resources, resources[::-1]):
        assert read_notes(save(document("a"), *ordered)).labels == ["SNOMED:2"]


def test_one_code_is_one_label(save):
    both = {"coding": [{"system": ICD10, "code": "J45"}, {"system": SNOMED, "code": "1"}]}
    conditions = [condition("1", "Asthma"), condition("x", encounter="Encounter/e2") | {"code": both}]
    assert (
        read_notes(save(document("a"), document("b", "Encounter/e2"), *conditions)).labels
        == ["SNOMED:1 Asthma"] * 2
    )
    assert disease_key("ICD9:038.9 Sepsis") == disease_key("ICD9:0389") != disease_key("ICD9:389 Sepsis")
    assert disease_key("250.00") != disease_key("2500.0") and disease_key("DM:type 1") != disease_key(
        "DM:type 2"
    )


def test_missing_halves_are_named(save):
    assert read_notes(save(document("a"))).labels is None
    with pytest.raises(NososError, match="Condition"):
        read_notes(save(document("a")), labelled=True)
    with pytest.raises(NososError, match="DocumentReference"):
        read_notes(save(condition("1")))


def test_note_texts_of_parsed_resources():
    html = "<style>p {}</style><h1>History</h1><p>No <b>f</b>ever &amp; rash<br>cough</p>"
    resources = [
        document("a", content=[attachment("咳嗽", 'text/plain;charset="GBK"', "gbk")]),
        bundle(document("b", content=[attachment(html, "text/html")]), condition("1")),
        document("c", content=[attachment(html, "text/html"), attachment("头痛一周", "text/plain", "gbk")]),
        document("d", content=[attachment("x", "text/plain; charset=unheard-of")]),
        document("e", content=[{"attachment": {"data": 7}}, "x", None], status={}),
        None,
        {"resourceType": "Bundle", "entry": [1, {"resource": "x"}]},
    ]
    left_out = Counter()
    assert note_texts(resources, left_out) == ["咳嗽", "History\nNo fever & rash\ncough", "头痛一周"]
    assert left_out.total() == 2


def test_all_diagnoses_with_the_date_site_age_and_sex(save):
    patient = {"resourceType": "Patient", "id": "p1", "gender": "female", "birthDate": "1980-06-15"}
    visit = ranked(("Condition/c2", 1)) | {
        "period": {"start": "2020-06-14T23:00:00-05:00"},
        "serviceProvider": {"display": "East"},
    }
    path = save(document("a"), patient, visit, condition("1", "Gout; left"), condition("2"), condition("2"))
    records = read_notes(path, diagnoses="all", fields=["age", "sex"], where="site=east")
    assert records.diagnoses == [("SNOMED:2", "SNOMED:1 Gout; left")]
    assert (records.dates, records.fields) == (["2020-06-14"], {"age": ["39"], "sex": ["female"]})
    source = open_notes(path)
    assert source.read().diagnoses == [("SNOMED:2",)] and "--diagnoses all" in source.remarks[0]


@pytest.mark.parametrize(
    "social",
    [
        condition("160903007"),
        condition("7", "Unemployed (finding)"),
        condition("7", "Medication review due (situation)"),
        condition("7", "Needs a ride", category=[{"coding": [{"code": "sdoh"}]}]),
        condition("7") | {"code": {"coding": [{"system": ICD10, "code": "Z59.0"}]}},
    ],
)
def test_a_social_finding_is_no_diagnosis(save, social):
    source = open_notes(save(document("a"), social), labelled=True)
    assert not source.read() and "social findings" in next(iter(source.left_out))
    path = save(document("a"), social, condition("8", "Chronic low back pain (finding)"))
    assert read_notes(path, diagnoses="all").diagnoses == [("SNOMED:8 Chronic low back pain (finding)",)]


def test_a_report_is_a_note_unless_it_repeats_a_document(save):
    def report(id, text):
        form = [attachment(text)["attachment"]] if text else []
        subject = {"reference": "Patient/p1"}
        return {"resourceType": "DiagnosticReport", "id": id, "subject": subject, "presentedForm": form}

    resources = [report("r", "note a"), report("s", "clear lungs"), report("panel", ""), document("a")]
    assert read_notes(save(*resources)).texts == note_texts(resources) == ["note a", "clear lungs"]


def test_a_binary_is_found_by_any_url_but_never_guessed():
    def binary(text):
        return {"resourceType": "Binary", "id": "b"} | attachment(text)["attachment"]

    def linked(url):
        return document("a", content=[{"attachment": {"url": url}}])

    for url in ("Binary/b", "https://ehr.example/R4/Binary/b/_history/1", "urn:uuid:at-b"):
        assert note_texts([bundle(linked(url), binary("cough"))]) == ["cough"]
    assert note_texts([linked("Binary/b"), binary("cough"), binary("another patient")]) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", ["lines", "list", "pretty"])
def test_resources_that_stray_from_the_specification(tmp_path, encoding, layout):
    note = document(7, context={"encounter": {"reference": "Encounter/e1"}}, docStatus=None)
    note["content"][0]["attachment"]["data"] = "bm90\r\nZSA3"
    resources = [
        dict(reversed(note.items())),
        condition(1, category=None),
        {"resourceType": "Claim", "id": []},
        {"value": float("nan"), "resourceType": "Observation"},
    ]
    text = {
        "lines": "\r\n\r\n".join(map(json.dumps, resources)),
        "list": json.dumps(resources),
        "pretty": "\n".join(json.dumps(resource, indent=1) for resource in resources),
    }[layout]
    (tmp_path / "a.json").write_bytes(text.encode(encoding))
    assert read_notes(tmp_path) == Records.of(["note 7"], ["SNOMED:1"], ids=["7"], patients=["p1"])


def test_a_cut_off_line_is_named(tmp_path):
    lines = map(json.dumps, [document("a"), condition("1"), condition("2")])
    (tmp_path / "a.ndjson").write_text("\n".join(lines)[:-9])
    with pytest.raises(NososError, match="line 3"):
        read_notes(tmp_path)


def test_a_comorbidity_alone_is_not_the_diagnosis(save):
    listed = {"condition": {"reference": "Condition/c1"}, "use": {"coding": [{"code": "CM"}]}}
    assert read_notes(save(document("a"), condition("1"), encounter(diagnosis=[listed]))).diagnoses == [()]
