"""Headless Chromium, for the tests that need a page laid out."""

import html
import json
import re
import shutil
import subprocess

import pytest


def measurements_of(page):
    """The JSON that the page's script has put into its element `<pre id="result">`."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("Chromium is not installed")
    # The sandbox needs privileges that containers lack, and only the files that the test has written are opened.
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--allow-file-access-from-files"]
    command = [browser, *flags, f"--user-data-dir={page.parent / 'profile'}", "--dump-dom", page.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    return json.loads(html.unescape(re.search(r'<pre id="result">(.*?)</pre>', done.stdout)[1]))
