"""Opening a page in headless Chromium, to test what a reader would get."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--allow-file-access-from-files",
    "--hide-scrollbars",
]

# The page is framed and examined from outside, so it runs unchanged and under its own policy.
_FRAME = """<!DOCTYPE html><meta charset="utf-8"><pre></pre>
<script>
function examine(frame) {
  const script = (window, document) => { SCRIPT };
  let answer;
  try {
    answer = {value: script(frame.contentWindow, frame.contentDocument)};
  } catch (error) {
    answer = {error: String(error)};
  }
  document.querySelector("pre").textContent = JSON.stringify(answer);
}
</script>
<iframe src="ADDRESS" width="WIDTH" height="900" onload="examine(this)"></iframe>"""


def evaluate(page, script, width=1100):
    """What `script`, the body of a JavaScript function, returns once the page has loaded."""
    frame = _FRAME.replace("ADDRESS", Path(page).resolve().as_uri()).replace("WIDTH", str(width))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "frame.html")).write_text(frame.replace("SCRIPT", script), "utf-8")
        dump = _chromium(path, "--dump-dom")
    answer = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dump, re.DOTALL)[1]))
    assert "error" not in answer, answer["error"]
    return answer.get("value")


def screenshot(page, image, width=1100, height=1600):
    _chromium(page, f"--screenshot={image}", f"--window-size={width},{height}")


def _chromium(page, *flags):
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("needs Chromium or Chrome on the PATH")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += ("--no-sandbox",)  # Chromium does not start as root without it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        address = Path(page).resolve().as_uri()
        command = [program, *_FLAGS, *flags, f"--user-data-dir={profile}", address]
        return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
