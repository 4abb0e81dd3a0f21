"""Starts `slidemill view`, and drives its page."""

import http.client
import io
import json
import signal
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
from PIL import Image
from program import finish, start, wait_until

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"


class Server:
    def __init__(self, url):
        self.url = url
        self.port = urlsplit(url).port
        (self.token,) = parse_qs(urlsplit(url).query)["token"]

    def send(self, target, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request("GET" if body is None else "POST", target, body, headers)
        response = connection.getresponse()
        return response.status, response.read()

    def ask(self, path, slide="a", body=None, **query):
        return self.send(f"/{path}?{urlencode({'token': self.token, 'run': 0, 'slide': slide} | query)}", body)

    def json(self, path, **query):
        status, body = self.ask(path, **query)
        assert status == 200, body
        return json.loads(body)

    def picture(self, path, z, x=0, y=0, **query):
        return np.asarray(Image.open(io.BytesIO(self.ask(path, z=z, x=x, y=y, **query)[1])))


@contextmanager
def viewing(*outs, **options):
    process = start("view", *outs, "--no-browser", **options)
    try:
        yield Server(process.stdout.readline().strip())
    finally:
        process.send_signal(signal.SIGINT)
        finish(process)


def settle(page):
    wait_until(lambda: page.evaluate("state.panes.length > 0 && state.panes.every((pane) => pane.outlines)"))
    page.evaluate("Promise.all(state.panes.map((pane) => pane.outlines))")
    wait_until(lambda: page.evaluate("[...document.querySelectorAll('.leaflet-tile')].every((tile) => tile.complete)"))


def look_at(page, x, y, zoom):
    settle(page)
    page.evaluate(f"void state.panes[0].map.setView(toMap([{x}, {y}]), {zoom}, {{animate: false}})")
    settle(page)


def on_screen(page, x, y, pane=0):
    point = page.evaluate(f"state.panes[{pane}].map.latLngToContainerPoint(toMap([{x}, {y}]))")
    corner = page.locator(".pane").nth(pane).bounding_box()
    return corner["x"] + point["x"], corner["y"] + point["y"]


def click_at(page, x, y, pane=0):
    page.mouse.click(*on_screen(page, x, y, pane))


def drag(page, *places):
    page.mouse.move(*on_screen(page, *places[0]))
    page.mouse.down()
    for place in places[1:]:
        page.mouse.move(*on_screen(page, *place), steps=3)
    page.mouse.up()


def drag_handle(page, start, end):
    """Leaflet takes the first pixels of a move for the hand's unrest."""
    drag(page, (start[0] - 3, start[1]), start, end)


def use(page, tool):
    page.get_by_role("button", name=tool, exact=True).click()


def saved(page, file, count):
    """The file's features, once it has so many and the page has no more to save."""

    def features():
        return json.loads(file.read_text())["features"] if file.exists() else []

    wait_until(lambda: page.evaluate("Drawings.areAllSaved()") and len(features()) == count)
    return features()
