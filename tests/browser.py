"""Chromium on the workbench of a real server."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tools.server_process import ADMIN

# Every name but the loopback address fails to resolve, so the browser reaches nothing else.
ARGUMENTS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
expect.set_options(timeout=30_000)


def launch(playwright):
    return playwright.chromium.launch(
        executable_path=os.environ.get("BEACON_CHROMIUM") or shutil.which("chromium"), args=ARGUMENTS
    )


class Workbench:
    def __init__(self, page):
        self.page = page
        self.editor = page.get_by_role("textbox", name="SQL")
        self.status = page.get_by_role("status")
        self.alert = page.get_by_role("alert")
        self.panel = page.get_by_role("tabpanel")

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()

    def choose(self, path):
        self.page.get_by_title(path, exact=True).click()

    def fill(self, within=None, **fields):
        for label, text in fields.items():
            (within or self.page).get_by_label(label.replace("_", " "), exact=True).fill(text)

    def write(self, sql):
        # Typing over coloured text would make Chromium itself try an inline style.
        self.editor.press("Control+a")
        self.editor.press("Backspace")
        self.page.keyboard.insert_text(sql)

    def run(self, sql):
        self.write(sql)
        self.press("Run")

    def sign_in(self, login=ADMIN):
        self.press("Sign in")
        self.fill(Name=login[0], Password=login[1])
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("button", name="Sign out")).to_be_visible()

    def download(self, label):
        self.page.get_by_label("Format").select_option(label=label)
        self.page.wait_for_timeout(110)  # Chromium drops the eleventh download within a second.
        with self.page.expect_download() as download:
            self.press("Download")
        return download.value.path()


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(chromium):
    """Opens a page. At the end, none may have thrown, broken the security policy or asked another server."""
    contexts, faults = [], []

    def open_page(url, **options):
        contexts.append(chromium.new_context(viewport={"width": 1280, "height": 800}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        page.goto(url)
        return Workbench(page)

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
