"""The advisor's page on a small screen, in a real browser."""

import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from dicelab import advisor


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("no chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


class Phone:
    def __init__(self, context, address):
        self.page, self.address, self.faults = context.new_page(), address, []
        self.page.set_viewport_size({"width": 360, "height": 640})
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("request", lambda r: r.url.startswith(address) or self.faults.append(r.url))

    def open(self, link=""):
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}#{link}")
        return self

    def tap(self, keys):
        for key in keys.split():
            self.page.click(f"#{key[1:]}" if key[0] == "#" else f'[data-key="{key}"]:visible')
        return self

    def text(self, part):
        return " ".join(self.page.inner_text(f"#{part}").split())

    def open_tiles(self):
        return self.page.locator('.tile[aria-label$="open"]').all_inner_texts()


@pytest.fixture
def phone(request, browser, tmp_path):
    """The page from a file; or, if a test asks, from a sub-folder of a site on loopback."""
    (path := tmp_path / "my runs/a.html").parent.mkdir()
    path.write_text(advisor.page(), "utf-8")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, browser.new_context() as context:
        Thread(target=server.serve_forever).start()
        site = f"http://127.0.0.1:{server.server_port}/my%20runs/a.html"
        phone = Phone(context, site if getattr(request, "param", "") == "site" else path.as_uri())
        yield phone
        server.shutdown()
    assert not phone.faults


both_ways = pytest.mark.parametrize("phone", ["file", "site"], indirect=True)
