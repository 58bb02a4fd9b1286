"""The page, driven in headless Chromium. Any script error, alert or outside request fails a test."""

import json
import re
from collections import Counter
from copy import copy

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import nosos
from nosos.analysis.profile import profile
from nosos.entities.entity import ASSERTIONS
from nosos.model.inference.abstention import REASONS
from nosos.notes import Records
from nosos.server.app import PAGE

MARKUP = "<script>alert(1)</script>"
expect.set_options(timeout=30_000)


@pytest.fixture
def visit(browser):
    faults, pages = [], []

    def open_page(server, locale="en-GB", width=1280):
        pages.append(page := browser.new_page(locale=locale, viewport={"width": width, "height": 800}))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(server.url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def submit(page, note):
    page.fill("#text", note)
    page.click("#suggest")
    expect(page.locator("#findings")).to_be_visible()


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [(one["id"], node["html"]) for one in violations for node in one["nodes"]] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def swap(server, model):
    model.save(server.path)
    server.follower.check()
    server.follower.check()


def marks(page):
    """Each mark's offset in code points, and its text."""
    pieces = page.evaluate("[...marked.childNodes].map(node => [node.nodeName, node.textContent])")
    texts = [text for _, text in pieces]
    return [
        (len("".join(texts[:place])), text) for place, (name, text) in enumerate(pieces) if name == "MARK"
    ]


def spans(diagnosis):
    assert diagnosis.evidence
    return sorted((span.start, span.text) for span in diagnosis.evidence)


def test_by_keyboard_alone(visit, server, model):
    page, note = visit(server), "😀😀 Wheeze and cough at night.\n\n𝓐 No fever. Mother had diabetes."
    diagnoses = model.diagnose(note, top=5, explain=True).diagnoses
    expect(page.locator("#text")).to_be_focused()
    page.keyboard.insert_text(note)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".name")).to_have_text([diagnosis.label for diagnosis in diagnoses])
    expect(page.locator(".share").first).to_have_text(f"{diagnoses[0].probability:.0%}")
    expect(page.locator(".negated bdi")).to_have_text(["fever"])
    expect(page.locator(".family bdi")).to_have_text(["diabetes"])
    expect(page.get_by_text("does not replace it")).to_have_count(1)
    assert marks(page) == spans(diagnoses[0])

    page.keyboard.press("ArrowDown")
    expect(page.locator("#legend")).to_contain_text(diagnoses[1].label)
    assert marks(page) == spans(diagnoses[1])

    for key in ["Shift+Tab"] * 3 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#text")).to_be_focused()
    expect(page.locator("#text")).to_have_value(note)
    expect(page.locator("#diagnoses")).to_be_hidden()


def test_in_chinese_on_a_phone(visit, server, model):
    page, note = visit(server, "zh-CN", 320), "𠮷𠀀😀患者转移性右下腹痛，𠮷伴恶心，无腹泻。" + "x" * 200
    submit(page, note)
    expect(page.locator("#ranking-title")).to_have_text("鉴别诊断")
    expect(page.locator(".name").first).to_have_text("阑尾炎")
    expect(page.locator(".negated bdi")).to_have_text(["腹泻"])
    assert page.text_content("#marked") == note
    assert marks(page) == spans(model.diagnose(note, explain=True).diagnoses[0])
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    page.click("#language")
    expect(page.locator("#ranking-title")).to_have_text("Differential")
    expect(page.locator(".name").first).to_have_text("阑尾炎")
    page.click("text=What the model knows")
    expect(page.locator("#diseases li")).to_have_count(len(model.diseases))
    expect(page.locator("#stages li")).to_have_count(3)
    assert_accessible(page)


def test_markup_in_a_note_and_in_a_label_stays_text(visit, server):
    page = visit(server)
    submit(
        page,
        note
        := f"{MARKUP}<img src=x onerror=alert(1)> Painful blisters in a band on the flank, burning rash.",
    )
    assert page.text_content("#marked") == note
    expect(page.locator(".name").first).to_contain_text(MARKUP)
    expect(page.locator("#legend")).to_contain_text(MARKUP)
    page.click("text=What the model knows")
    expect(page.locator("#diseases")).to_contain_text(MARKUP)
    expect(page.locator("#stages")).to_contain_text(MARKUP)
    expect(page.locator("main script, main img")).to_have_count(0)


def test_doubt_is_stated(visit, server):
    page = visit(server)
    page.click("text=Example 1")
    page.click("#suggest")
    expect(page.locator(".name")).to_have_count(5)
    expect(page.locator("#doubt")).to_be_hidden()
    page.click("#clear")
    submit(page, "The meeting is on Tuesday, after work.")
    expect(page.locator("#doubt")).to_contain_text("The model is unsure")
    page.click("#clear")
    submit(page, "Пациент жалуется")
    page.click("#language")
    expect(page.locator("#doubt")).to_contain_text(re.compile("无法给出建议.*另一种语言"))
    expect(page.locator(".name, mark")).to_have_count(0)


def test_an_unsure_answer_leads_with_what_is_unexplained(visit, server):
    page = visit(server)
    submit(
        page,
        "Right lower abdominal pain since last night, with vaginal bleeding. Missed period. Fainted twice.",
    )
    expect(page.locator("#doubt strong")).to_have_text("The model is unsure")
    expect(page.locator("#doubt .chip", has_text="vaginal bleeding")).to_have_count(1)
    expect(page.locator("#marked .unexplained", has_text="bleeding")).to_have_count(1)
    expect(page.locator(".name")).to_have_count(5)
    expect(page.locator("#ranking .bar, #ranking .share")).to_have_count(0)
    assert_accessible(page)


def test_examples_suit_the_model_or_are_absent(visit, serve, small, model):
    server = serve(small)
    page = visit(server, "zh-CN")
    expect(page.locator("#scope")).to_contain_text("2")
    expect(page.locator("#examples button")).to_have_count(0)
    swap(server, model)
    page.reload()
    page.click("text=示例 1")
    page.click("#suggest")
    expect(page.locator(".name").first).to_have_text("心力衰竭")


def test_a_denied_finding_is_set_apart_in_the_note(visit, server):
    submit(page := visit(server), "Cough, fever and green sputum. No wheeze.")
    expect(page.locator("#marked s")).to_have_text(["wheeze"])
    expect(page.locator("#marked s")).to_have_css("text-decoration-line", "line-through")
    assert_accessible(page)


def test_a_cleared_note_can_be_brought_back(visit, server):
    submit(page := visit(server), "Wheeze at night.")
    page.click("#clear")
    expect(page.locator("#text")).to_have_value("")
    page.click("text=Bring back the last note")
    expect(page.locator("#text")).to_have_value("Wheeze at night.")


@pytest.mark.parametrize("width", [1280, 390])
def test_chips_lead_to_their_marks_and_a_new_note_starts_at_its_top(visit, server, width):
    page, filler = visit(server, width=width), ".\n" * 150
    submit(page, filler + "Wheeze at night, relieved by an inhaler.")
    chip = page.locator(".diagnosis button.chip").first
    mark = page.locator("mark", has_text=chip.locator("bdi").text_content()).first
    expect(mark).not_to_be_in_viewport()
    chip.click()
    expect(mark).to_be_in_viewport()
    page.click("#clear")
    submit(page, "Hot swollen toe." + filler)
    assert page.evaluate("marked.scrollTop + scrollY") == 0


def test_a_slow_a_hanging_and_a_failing_server(visit, server):
    page, held = visit(server), []
    page.clock.install()
    page.route("**/v1/diagnose", lambda route: held.append(route))

    def ask():
        page.click("#suggest")
        while not held:
            page.wait_for_timeout(10)
        expect(page.locator("#working")).to_have_text("Working…")
        expect(page.locator("#trouble")).to_be_hidden()
        return held.pop()

    page.fill("#text", "Wheeze at night.")
    hanging = ask()
    page.clock.fast_forward(21_000)
    expect(page.locator("#trouble")).to_contain_text("has not answered")
    hanging.abort()
    for status, message in (500, "could not answer"), (503, "just now"), (502, "could not answer"):
        ask().fulfill(status=status, body="<h1>A proxy's page</h1>")
        expect(page.locator("#trouble")).to_contain_text(message)
        expect(page.locator("#working")).to_be_hidden()
    ask().continue_()
    expect(page.locator(".name").first).to_have_text("Asthma")
    expect(page.locator("#working")).to_be_hidden()


def test_nothing_stale_is_left_standing(visit, serve, small):
    page = visit(server := serve(small))
    page.evaluate("text.value = 'a\\n'.padEnd(1_000_001); text.hidden = true")  # drawing it would be slow
    page.click("#suggest")
    expect(page.locator("#trouble")).to_contain_text("too long")
    page.evaluate("text.value = 'a'; text.hidden = false")
    page.fill("#text", "")
    expect(page.locator("#trouble")).to_be_hidden()

    submit(page, "wheeze at night")
    expect(page.locator(".name").first).to_have_text("Asthma")
    other = nosos.Model()
    other.learn(["wheeze at night", "burning rash"], ["Bronchiolitis", "Zoster"])
    swap(server, other)
    page.click("text=What the model knows")
    expect(page.locator("#diseases")).to_contain_text("Zoster")
    page.go_back()
    expect(page.locator(".name")).to_have_text(["Bronchiolitis", "Zoster"])
    expect(page.locator("#changed")).to_be_visible()


def test_chinese_typed_through_an_input_method(visit, server):
    page, asked = visit(server, "zh-CN"), []
    page.on("request", lambda request: "diagnose" in request.url and asked.append(request.post_data_json))
    keyboard = page.context.new_cdp_session(page)
    expect(page.locator("#examples button")).to_have_count(2)
    for pinyin, word in ("zhuanyixing", "转移性"), ("youxiafutong", "右下腹痛"):
        for end in (1, len(pinyin)):
            keyboard.send(
                "Input.imeSetComposition", {"text": pinyin[:end], "selectionStart": end, "selectionEnd": end}
            )
        keyboard.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "modifiers": 2}
        )  # Ctrl
        keyboard.send("Input.insertText", {"text": word})
    page.keyboard.press("Control+Enter")
    expect(page.locator(".name").first).to_have_text("阑尾炎")
    assert [body["notes"][0]["text"] for body in asked] == ["转移性右下腹痛"]


def test_a_token_a_calibrated_model_and_a_lost_server(visit, serve, model, english):
    calibrated = copy(model)
    calibrated.calibrate([text[:60] + "." for text in english.texts], english.labels)
    page = visit(serve(calibrated, "open-sesame"))
    page.fill("#token", "密码")
    page.keyboard.press("Enter")
    expect(page.locator("#trouble")).to_contain_text("not this server’s token")
    page.fill("#token", "open-sesame")
    page.keyboard.press("Enter")
    submit(page, "Cough and fever.")
    expect(page.locator("#calibrated")).to_contain_text("90%")
    expect(page.locator("#calibrated bdi")).to_have_text(calibrated.diagnose("Cough and fever.").differential)
    assert page.evaluate("localStorage.length + sessionStorage.length + document.cookie.length") == 0

    page.click("#edit")
    page.context.set_offline(True)
    page.click("#suggest")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    expect(page.locator("#text")).to_have_value("Cough and fever.")


def test_an_answer_is_dropped_if_the_note_has_changed(visit, server):
    page, held = visit(server), []
    page.route("**/v1/diagnose", lambda route: held.append(route))
    page.fill("#text", "wheeze")
    page.click("#suggest")
    page.fill("#text", "swollen toe")
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    expect(page.locator("#ask")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#diagnoses")).to_be_hidden()


def test_confirming_correcting_naming_a_disease_and_undoing(visit, serve, model):
    page = visit(server := serve(model, "open-sesame", learns=True))
    page.fill("#token", "open-sesame")
    page.keyboard.press("Enter")

    def learned():
        now, then = (
            {own["label"]: own["notes"] for own in one.info()["diseases"]}
            for one in (nosos.load(server.path), model)
        )
        return dict(Counter(now) - Counter(then))

    def save(button, said):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#saved")).to_have_text(re.compile(said))
        expect(page.locator("#working")).to_be_hidden()

    submit(page, note := "Wheeze at night, relieved by an inhaler.")
    save("Confirm", "Learned as Asthma")
    assert learned() == {"Asthma": 1}
    page.click("#clear")
    submit(page, note)
    save("Confirm", "already learned")
    save("Back", "^$")
    page.fill("#final", MARKUP)
    expect(page.locator("#new-disease")).to_contain_text(f"does not know “{MARKUP}”")
    assert_accessible(page)
    save("Save as a new disease", "Corrected to")
    assert learned() == {MARKUP: 1}
    expect(page.locator("#scope")).to_contain_text(str(len(model.diseases) + 1))
    save("Undo", "^$")
    assert learned() == {"Asthma": 1}
    page.fill("#final", "pneumonia")
    page.fill("#record", "17")
    save("Save diagnosis", "Learned as")
    assert learned() == {"Asthma": 1, "Pneumonia": 1}


def test_fields_and_several_diagnoses_with_codes(visit, serve, coder, heart_failure_and_gout):
    page = visit(server := serve(coder, "open-sesame", learns=True), width=390)
    page.fill("#token", "open-sesame")
    page.keyboard.press("Enter")
    page.get_by_label("Age").fill("80")
    page.get_by_label("Sex").select_option("Male")
    assert_accessible(page)
    submit(page, heart_failure_and_gout)
    suggested = page.locator(".diagnosis", has=page.locator(".selected"))
    assert set(suggested.locator(".name").all_text_contents()) == {"I50 Heart failure", "M10 Gout"}
    expect(suggested.filter(has_text="I50").locator(".chip.for", has_text="Age: 80")).to_have_count(1)
    page.get_by_role("checkbox", name="Gout").uncheck()
    page.fill("#final", "B02; J45")
    assert_accessible(page)
    page.click("#save")
    expect(page.locator("#saved")).to_have_text("Learned as I50; B02; J45.")
    assert "B02" in nosos.load(server.path).diseases
    page.click("text=What the model knows")
    expect(page.locator("#diseases")).to_contain_text("B02 Zoster")


def test_text_that_was_left_out_is_greyed_with_the_reason(visit, server):
    submit(page := visit(server), note := "Wheeze at night.\n\nPlan: treat as gout, with colchicine.")
    expect(page.locator(".left-out")).to_have_text("Plan: treat as gout, with colchicine.")
    expect(page.locator(".left-out")).to_have_attribute("data-tag", "Not read: plan")
    expect(page.locator("#legend")).to_contain_text("give the diagnosis away")
    expect(page.locator("#entities")).not_to_contain_text("gout")
    expect(page.locator("#feedback")).to_be_hidden()
    assert page.text_content("#marked") == note


def test_a_topic_model_shows_its_topics(visit, serve, english):
    model = nosos.Model("lda", topics=4)
    model.learn(english.texts[:80], english.labels[:80])
    server = serve(model)
    page = visit(server)
    submit(page, english.texts[0])
    assert marks(page) == spans(model.diagnose(english.texts[0], explain=True).diagnoses[0])
    page.click("text=What the model knows")
    words = server.client.get("/v1/topics").json()["topics"][0]["words"]
    expect(page.locator("#topics article")).to_have_count(4)
    expect(page.locator(".words bdi").first).to_have_text(words[0])
    expect(page.locator("#topics h3").first).to_have_text("Topic 1")
    expect(page.locator("#model-view")).not_to_contain_text(re.compile("lda|held-out"))


def test_the_trend_and_a_profile(visit, serve, english):
    model, notes = nosos.Model(), Records(english.texts, english.diagnoses)
    model.learn(notes[::2])
    before = model.learn(notes[1::2]).before
    page = visit(serve(model), width=390)
    page.click("text=What the model knows")
    expect(page.locator("#trend li")).to_have_text([f"Stage 2{before['accuracy']:.0%} of {before['notes']}"])
    page.click("#diseases summary:has-text('Asthma')")
    first = profile(model, "Asthma")["diseases"][0]["findings"][0]
    expect(page.locator(".profile tbody th").first).to_contain_text(first["term"])
    expect(page.locator(".profile td").first).to_contain_text(f"{first['notes']}/20")
    assert_accessible(page)


def test_long_lists_of_diseases_can_be_opened_and_searched(visit, serve):
    model = nosos.Model()
    model.learn([f"rash {number}" for number in range(60)], [f"Disease {number}" for number in range(60)])
    page = visit(serve(model))
    page.click("text=What the model knows")
    page.click("text=Show 48 more")
    expect(page.locator("#stages .chip")).to_have_count(60)
    page.click("text=Show 10 more")
    expect(page.locator("#diseases li")).to_have_count(60)
    page.get_by_label("Find a disease").fill("ease 59")
    expect(page.locator("#diseases li")).to_have_count(1)


def test_every_phrase_is_in_both_languages():
    words = json.loads((PAGE / "words.json").read_bytes())
    places = {
        language: {
            key: set(re.findall(r"{\w+}", phrase))
            for key, phrase in words[language].items()
            if ".one" not in key
        }
        for language in ("en", "zh")
    }
    assert places["en"] == places["zh"]
    assert {f"assertion.{assertion}" for assertion in ASSERTIONS} <= set(words["en"])
    assert set(words["reasons.zh"]) == set(REASONS) - {None}
