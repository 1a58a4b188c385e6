"""The review grid and the list of terms, in Chromium."""

from string import ascii_uppercase

AIR, ARTHRITIS = "room air", "rheumatoid arthritis"


def lines(tab):
    """The sense that each line shows, by its key."""
    rows = tab.page.eval_on_selector_all(
        "#lines li", "rows => rows.map((row) => [row.dataset.key, row.lastChild.textContent])"
    )
    return {int(key): sense for key, sense in rows}


def said(learner):
    return {each.question.key: each.sense for each in learner.answers("RA")}


def test_the_keyboard_corrects_and_confirms_a_screen_and_one_undo_takes_it_back(session):
    learner, tab = session
    tab.answer("r")
    shown = lines(tab)
    keys = list(shown)
    assert len(keys) == 17 and all(map(tab.is_in_view, ["#lines", "#legend", "#confirm"]))
    places = tab.page.eval_on_selector_all(
        "#lines .mention", "all => all.map((each) => each.getBoundingClientRect().x)"
    )
    assert len(set(places)) == 1
    tab.press("b", "ArrowDown", "n", "ArrowDown", "c", "Space")
    tab.shows(".whole", learner.question_for("RA", keys[3]).text)
    tab.press("Escape")
    assert said(learner) == {}
    tab.answer("Enter")
    other = AIR if shown[keys[1]] == ARTHRITIS else ARTHRITIS
    assert said(learner) == shown | {keys[1]: other, keys[2]: "NONE", keys[3]: None}
    tab.shows("#latest", "reviewed 17 lines, and corrected 3")
    tab.shows("#grid-title", "PT")
    tab.answer("u")
    assert said(learner) == {} and lines(tab) == shown
    tab.page.reload()
    tab.answer("Escape")
    assert tab.key == learner.ask().key


def test_a_new_sense_is_given_to_the_rest_of_a_group(session):
    learner, tab = session
    tab.answer("r")
    shown = lines(tab)
    tab.press("+")
    tab.enter("right atrium")
    tab.shows("#legend", "right atrium")
    tab.answer("3", "=", "Enter")
    first = next(iter(shown.values()))
    assert said(learner) == {k: "right atrium" if s == first else s for k, s in shown.items()}


def test_only_lines_that_were_on_screen_count(site, visit, workspace):
    learner, url = site(workspace)
    tab = visit(url, height=190)
    tab.answer("r")
    visible = {key for key in lines(tab) if tab.is_in_view(f"[data-key='{key}']:is(li)")}
    n_lines = len(lines(tab))
    tab.shows("#confirm", f" of {n_lines} lines")
    tab.answer("Enter")
    assert 0 < len(said(learner)) < n_lines and set(said(learner)) <= visible


def test_many_terms_are_searched_and_the_chosen_one_outlasts_a_reload(site, visit, workspace_of):
    terms = [f"Q{a}{b}" for a in "ABCD" for b in ascii_uppercase]
    senses = {term: [f"first {term}", f"second {term}"] for term in [*terms, "ABSENT"]}
    notes = [f"Seen with {term} now" for term in terms] + [f"On QCC {i} times" for i in range(9)]
    tab = visit(site(workspace_of(notes, senses))[1])
    tab.shows("#terms-title", "104")
    assert tab.text("#term-list li:first-child b") == "QCC"
    assert tab.page.locator("#term-list li").count() < 104
    tab.press("t")
    tab.page.keyboard.type("absent")
    tab.shows("#term-list", "None in the notes")
    tab.page.locator("#query").fill("")
    tab.enter("second qdz")
    tab.shows("#question", "QDZ")
    tab.page.reload()
    tab.shows("#terms", "Staying on QDZ")
    tab.shows("#question", "QDZ")


def test_an_unknown_short_form_is_named(site, visit, workspace_of):
    notes = [
        f"PLAN: seen {i} times on RA by the ZQT team, grade III. HOME SOON, as planned."
        for i in range(3)
    ]
    learner, url = site(workspace_of([*notes, "The plan is XYZ."], {"RA": [AIR, ARTHRITIS]}))
    tab = visit(url)
    tab.page.get_by_role("button", name="Name unknown short forms").click()
    tab.shows("dialog .lines", "ZQT, with 3 mentions")
    assert tab.dialog.locator("input").count() == 1
    tab.enter("zone quality team")
    tab.shows("#term-list", "ZQT")
    assert learner.nlp("By the ZQT team")._.mentions[0]["scores"].keys() == {"zone quality team"}
