"""Teaching on the page, in Chromium."""

import spacy

MARKUP = "<img src=x onerror=alert(1)>"


def said(learner, term="RA"):
    return [answer.sense for answer in reversed(learner.answers(term))]


def highlighted(learner):
    answer = learner.answers("RA")[0]
    return [answer.question.text[start:end] for start, end in answer.highlights]


def cues(learner):
    return [(cue.sense, cue.pattern) for cue in learner.lexicon["RA"].cues]


def test_keys_answer_and_undo_brings_the_card_back(session):
    learner, tab = session
    assert tab.key == learner.ask().key
    tab.answer("2")
    tab.answer("c")
    third = tab.key
    tab.answer("n")
    assert said(learner) == ["rheumatoid arthritis", None, "NONE"]
    assert learner.history()[0].who == "expert"
    tab.shows("#latest", "RA: not this term")
    tab.answer("u")
    assert tab.key == third
    assert said(learner) == ["rheumatoid arthritis", None]


def test_a_drag_after_an_emoji_stores_the_whole_word_and_saving_lists_it(session, tmp_path):
    learner, tab = session
    tab.find("methotrexate")
    tab.drag("methotrexate", "methotrexate")
    tab.press("2")
    tab.shows("dialog .lines", "rheumatoid arthritis")  # the search returns, for the next hit
    assert highlighted(learner) == ["methotrexate"]
    tab.press("Escape", "p")
    tab.shows("dialog dd", "methotrexate")
    tab.click("Save")
    tab.shows("dialog h2", "saved")
    tab.shows("dialog dd", "methotrexate")
    [mention] = spacy.load(tmp_path / "model")("RA, methotrexate")._.mentions
    assert max(mention["scores"], key=mention["scores"].get) == "rheumatoid arthritis"


def test_the_keyboard_highlights_and_offsets_survive_odd_text(site, visit, workspace_of):
    note = "👩‍⚕️ Vu.\r\n\r\n𝒜 cafe\u0301  SpO2 97.5% on RA, 🙂 d'accord naïve"
    learner, url = site(workspace_of([note], {"RA": ["room air", "other"]}))
    tab = visit(url)
    tab.press(
        "ArrowLeft", "ArrowLeft", "Shift+ArrowLeft", "Enter", "ArrowLeft", "ArrowLeft", "Enter"
    )
    tab.press("Escape", "ArrowRight", "Enter", "ArrowRight", "Enter", "Backspace")
    tab.answer("1")
    assert highlighted(learner) == ["cafe\u0301", "97.5%", "d'accord"]
    tab.shows("#term", "[number] %")
    tab.press("e")
    tab.dialog.locator("button.line").press("Enter")
    tab.shows("#about", "Answered “room air”")
    assert tab.page.locator("#note mark").all_text_contents() == highlighted(learner)
    tab.answer("2")
    assert said(learner) == ["other"]
    assert highlighted(learner) == ["cafe\u0301", "97.5%", "d'accord"]


def test_a_held_or_repeated_key_answers_one_card(session):
    learner, tab = session
    tab.page.keyboard.down("1")
    tab.ready()
    tab.page.keyboard.down("1")  # a repeat, since it was never let go
    tab.page.keyboard.up("1")
    assert said(learner) == ["room air"]
    # The second press comes at once, and the third just as the next card appears.
    tab.page.evaluate("""() => {
        const press = () => document.dispatchEvent(new KeyboardEvent("keydown", {key: "2"}));
        new MutationObserver(press).observe(card, {attributeFilter: ["data-key"]});
        press(), press();
    }""")
    tab.ready()
    assert said(learner) == ["room air", "rheumatoid arthritis"]


def test_two_tabs_count_a_mention_once(site, visit, workspace):
    learner, url = site(workspace)
    one, other = visit(url), visit(url)
    one.answer("1")
    other.answer("2")
    other.shows("#latest", "in place of “room air”")
    assert said(learner) == ["rheumatoid arthritis"]
    one.answer("1")
    other.answer("1")
    assert len(learner.history()) == 3
    one.answer("u")
    other.answer("u")
    other.shows("#latest", "undone already")
    assert said(learner) == ["rheumatoid arthritis"]


def test_more_than_nine_senses_have_digits(site, visit, workspace_of):
    senses = [f"sense {letter}" for letter in "abcdefghijkl"]
    learner, url = site(workspace_of(["One RA here.", "Another RA there."], {"RA": senses}))
    tab = visit(url)
    tab.answer("0", "2")
    tab.answer("1", "9", "1", "0")  # there is no 19
    assert said(learner) == ["sense b", "sense j"]


def test_senses_are_added_renamed_and_merged(session):
    learner, tab = session
    tab.press("a")
    tab.enter("atrium")
    tab.shows("#senses", "atrium")
    tab.answer("3")
    tab.press("a")
    tab.click("Rename atrium")
    tab.enter("room air")
    tab.shows("#dialog-status", "Merge the two instead")
    tab.dialog.get_by_label("Rename “atrium” to").fill("right atrium")
    tab.click("Rename")
    tab.shows("#senses", "right atrium")
    assert said(learner) == ["right atrium"]
    tab.click("Merge right atrium")
    tab.click("Merge")
    tab.shows("#latest", "merged")
    assert said(learner) == ["room air"]
    tab.answer("Escape", "u")
    assert said(learner) == ["right atrium"]


def test_the_cues_of_not_this_term_can_be_given_to_a_sense(session):
    learner, tab = session
    learner.add_cue("RA", "NONE", "oxygen")
    tab.answer("2")
    tab.press("a")
    tab.click("Merge not this term")
    tab.click("Merge")
    tab.shows("#latest", "merged")
    assert [cue.sense for cue in learner.lexicon["RA"].cues] == ["room air"]


def test_cues_are_previewed_added_removed_and_proposed(session):
    learner, tab = session
    learner.answer(learner.search("RA", "synovitis")[0].question, "rheumatoid arthritis")
    learner.answer(learner.search("RA", "oxygen")[0].question, "room air")
    tab.press("k")
    tab.enter("synovitis")
    tab.shows(".trial", "near 8 of 17 mentions")
    tab.shows(".trial", "goes against 1 answer")
    assert cues(learner) == []
    tab.click("Add this cue")
    tab.shows("dialog dl", "synovitis")
    assert cues(learner) == [("room air", "synovitis")]
    tab.click("Remove the cue synovitis")
    tab.shows("#latest", "ruled out")
    accepted, rejected = learner.propose_cues("RA", limit=2)
    tab.click(f"Reject {rejected.pattern}")
    tab.shows("#latest", rejected.pattern)
    tab.click(f"Accept {accepted.pattern}")
    tab.shows("dialog dl", accepted.pattern)
    assert cues(learner) == [(accepted.sense, accepted.pattern)]
    assert rejected.pattern not in [each.pattern for each in learner.propose_cues("RA", limit=9)]


def test_progress_shows_and_the_end_of_a_pool_is_explained(session):
    learner, tab = session
    for _ in range(14):
        question = learner.ask("RA")
        learner.answer(question, "room air" if "Sats" in question.text else "rheumatoid arthritis")
    tab.press("t")
    tab.enter("pt")
    tab.shows("h1#question", "PT")
    tab.shows("#terms", "RA14 answersSettled")
    tab.answer("1")
    tab.answer("c")
    tab.shows("#end", "1 answered, 1 skipped")
    tab.shows("#accuracy", "Not measured")
    assert "%" not in tab.text("body")
    tab.page.get_by_role("button", name="Go on with the other terms").click()
    tab.shows("h1#question", "RA")
    learner.audit.start(2)
    assert learner.progress()["RA"].is_settled


def test_markup_stays_text_everywhere(site, visit, workspace_of):
    notes = [{"id": MARKUP, "text": f"{word} RA {MARKUP}"} for word in ("One", "Two", "Three")]
    _, url = site(workspace_of(notes, {"RA": [MARKUP, "=SUM(A1)"]}))
    tab = visit(url)

    def is_text(*selectors):
        for selector in selectors:
            tab.shows(selector, MARKUP)
        assert tab.page.locator("img").count() == 0

    tab.answer("1")
    is_text("#note", "#about", "#senses", "#latest", "#term")
    for key, typed in [("e", None), ("a", None), ("s", "img"), ("k", MARKUP)]:
        tab.press(key)
        if typed:
            tab.enter(typed)
        is_text(".trial" if key == "k" else "dialog .lines")
        tab.click("Close")
    tab.answer("r")
    is_text("#lines", "#legend")
    tab.press("Space")
    is_text(".whole")
    tab.answer("Escape", "r")
    tab.press("m")
    tab.enter("2")
    tab.shows("#about", "Audit")
    while tab.page.locator("#card").is_visible():
        tab.answer("o")
    is_text("#end .examples")
    tab.shows("#end table", "RA")


def test_a_long_note_in_a_narrow_window_shows_its_mention(site, visit, workspace_of):
    filler = "The rest of the examination was unremarkable. " * 20
    note = f"{filler}{'x' * 200} Oxygen was weaned overnight and now on RA, doing well. {filler}"
    tab = visit(site(workspace_of([note], {"RA": ["room air", "other"]}))[1])
    tab.page.set_viewport_size({"width": 380, "height": 700})
    tab.page.reload()
    tab.ready()
    box, mention = (tab.page.locator(name).bounding_box() for name in ("#note", "#note .mention"))
    assert box["y"] < mention["y"] < box["y"] + box["height"] - mention["height"]
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 380


def test_with_twelve_senses_a_digit_that_came_too_soon_saves_nothing_and_all_is_in_view(
    site, visit, workspace_of
):
    senses = [f"a sense with a rather long name, {letter}" for letter in "abcdefghijkl"]
    notes = [f"{word} RA here." for word in ("One", "Two", "Three")]
    learner, url = site(workspace_of(notes, {"RA": senses}))
    tab = visit(url)
    tab.page.evaluate("""() => {
        const press = () => document.dispatchEvent(new KeyboardEvent("keydown", {key: "1"}));
        new MutationObserver((_, observer) => (press(), observer.disconnect()))
            .observe(card, {attributeFilter: ["data-key"]});
    }""")
    tab.answer("0", "3")
    tab.answer("2")
    assert said(learner) == [senses[2]] and tab.is_in_view("#latest") and tab.is_in_view("#others")
    tab.page.route(
        "**/api/answer", lambda route: route.fulfill(status=400, body="The disk is full.")
    )
    tab.answer("1", "2")
    tab.shows("#problem", "The disk is full.")
    assert tab.is_in_view("#problem") and tab.is_in_view("#latest")


def test_words_selected_with_shift_count_and_the_term_itself_does_not(session):
    learner, tab = session
    tab.find("oxygen")
    tab.drag("RA", "RA")
    tab.shows("#marks", "The term itself tells nothing")
    tab.answer("ArrowLeft", "ArrowLeft", "Shift+ArrowLeft", "1")
    assert cues(learner) == [("room air", "oxygen off")]


def test_cannot_tell_is_shown_and_counted_and_esc_returns_to_the_search(session):
    _, tab = session
    tab.find("methotrexate")
    tab.answer("Escape")
    tab.shows("dialog .lines", "Not answered")
    assert tab.dialog.get_by_label("near the words").input_value() == "methotrexate"
    tab.press("Enter")
    tab.dialog.wait_for(state="hidden")
    tab.answer("c")
    tab.shows("dialog .lines", "cannot tell")
    tab.shows("#term", "cannot tell1 answer")
    tab.shows("#term-list", "RA1 answer")
    tab.press("Escape", "e")
    tab.shows("dialog .lines", "RA: cannot tell")


def test_confirming_an_answer_unchanged_leaves_nothing_to_undo(session):
    learner, tab = session
    tab.answer("1")
    tab.answer("2")
    tab.press("e")
    tab.dialog.locator("button.line").nth(1).press("Enter")
    tab.shows("#about", "Answered “room air”")
    tab.answer("1")
    tab.shows("#latest", "Nothing has changed")
    tab.answer("u")
    assert said(learner) == ["room air", "rheumatoid arthritis"]


def test_a_long_note_is_marked_where_it_is_cut_and_opens_whole(site, visit, workspace_of):
    note = "🙂 Opening words. " + "Filler here. " * 100 + "Now on RA."
    tab = visit(site(workspace_of([note], {"RA": ["room air", "other"]}))[1])
    marks = "['::before', '::after'].map((side) => getComputedStyle(note, side).content)"
    assert ["goes on" in mark for mark in tab.page.evaluate(marks)] == [True, False]
    assert "Opening" not in tab.text("#note")
    tab.press("w")
    tab.shows(".whole", note)
    assert tab.text(".whole .mention") == "RA" and tab.is_in_view(".whole .mention")


def test_a_cue_that_is_removed_on_saving_stays_removed(session):
    learner, tab = session
    tab.find("methotrexate")
    tab.drag("methotrexate", "methotrexate")
    tab.press("2")
    tab.shows("dialog .lines", "rheumatoid arthritis")
    tab.press("Enter")  # its card is open, with the highlight, while the cue is removed
    tab.shows("#about", "Answered")
    tab.press("p")
    tab.click("Remove the cue methotrexate")
    tab.shows("dialog", "no words of the notes")
    tab.answer("Escape", "1")
    tab.shows("dialog .lines", "room air")
    assert cues(learner) == []
    learner.answer(learner.search("RA", "oxygen")[0].question, "room air", [(0, 4)], who="other")
    tab.press("Escape", "p")
    tab.shows("dialog dd", "Sats")


def test_a_senses_code_is_edited(session):
    learner, tab = session
    tab.press("a")
    tab.click("Code of room air")
    tab.enter("C1")
    tab.shows("dialog .lines", "0 answers · C1")
    assert learner.term("RA").senses[0].kb_id == "C1"


def test_a_highlight_that_may_be_a_name_is_saved_only_if_it_is_ticked(
    site, visit, workspace_of, tmp_path
):
    learner, url = site(workspace_of(["Quillfeather is on RA."], {"RA": ["room air", "other"]}))
    learner.answer(learner.ask(), "room air", [(0, 12)])
    tab = visit(url)
    for is_ticked in (False, True):
        tab.press("p")
        tab.dialog.get_by_label("Quillfeather").set_checked(is_ticked)
        tab.click("Save")
        tab.shows("dialog h2", "saved")
        tab.shows("dialog", "Quillfeather" if is_ticked else "no words of the notes")
        saved = spacy.load(tmp_path / "model").get_pipe("informed_wsd").lexicon["RA"].cues
        assert [cue.pattern for cue in saved] == ["Quillfeather"] * is_ticked
        tab.click("Done")
