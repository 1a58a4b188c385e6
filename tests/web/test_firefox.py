"""The page's main path, in Firefox."""

import shutil

import pytest
import spacy


@pytest.fixture
def firefox():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not ((program := shutil.which("firefox")) and (driver := shutil.which("geckodriver"))):
        pytest.skip("Firefox or geckodriver is not installed")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    # With the driver's path given, Selenium downloads nothing and reports to nobody.
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(1280, 820)
        yield browser


def test_teach_review_audit_and_save(firefox, site, workspace, tmp_path):
    from selenium.webdriver import ActionChains, Keys
    from selenium.webdriver.support.wait import WebDriverWait

    def wait_for(selector, text=""):
        script = "return document.querySelector(arguments[0])?.textContent.includes(arguments[1])"
        WebDriverWait(firefox, 30, 0.02).until(
            lambda _: firefox.execute_script(script, selector, text)
        )

    def press(*keys):
        wait_for("body[data-ready]")
        ActionChains(firefox).send_keys(*keys).perform()

    learner, url = site(workspace)
    firefox.get(url)
    press(Keys.ARROW_LEFT, Keys.ENTER, "1")
    wait_for("#latest", "room air, with 1 highlight")
    press("r")
    wait_for("#confirm", "Confirm 16 lines")
    press("a", Keys.ENTER)
    wait_for("#latest", "reviewed 16 lines, and corrected 1")
    press("u")
    wait_for("#latest", "Undid")
    press(Keys.ESCAPE)
    wait_for("#card:not([hidden])")
    press("m", "3", Keys.ENTER)
    wait_for("#about", "Audit")
    while n_open := learner.audit.report().n_open:
        press("o")
        WebDriverWait(firefox, 30, 0.02).until(lambda _: learner.audit.report().n_open < n_open)
    wait_for("#end", "Wrong mentions")
    press("p", Keys.ENTER)
    wait_for("dialog h2", "The pipeline is saved")
    facts = spacy.load(tmp_path / "model").meta["spacy_wsd"]
    assert (facts["made_from"]["answers"], facts["audits"][0]["n_answered"]) == (1, 3)
