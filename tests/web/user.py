"""A person at the page, who finds things by their roles and names."""

from playwright.sync_api import expect

PODS = "/api/v1/namespaces/default/pods"


class User:
    def __init__(self, page, live):
        self.page, self.live, self.faults = page, live, []
        self.panel, self.dialog = page.get_by_role("complementary"), page.get_by_role("dialog")
        self.main = page.get_by_role("main")
        self.connection = page.get_by_role("status", name="Connection")
        self.names = self.main.locator("tbody td:first-child")
        self.editor = page.locator(".cm-content")
        self.remarks = page.locator(".cm-remark")
        self._listeners = {"pageerror": self._note_error, "console": self._note_message, "request": self._note_request}

    def __enter__(self):
        for event, listener in self._listeners.items():
            self.page.on(event, listener)
        return self

    def __exit__(self, *_):
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        self.page.evaluate("() => location.host && localStorage.clear()")
        self.page.goto("about:blank")

    def _note_error(self, error):
        self.faults.append(error)

    def _note_message(self, message):
        if message.type == "error" and not message.text.startswith(("Failed to load resource", "WebSocket connection")):
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith(f"{self.live.url}/"):
            self.faults.append(request.url)

    def add(self, *objects):
        assert self.live.call("POST", "/api/v1/import", objects)["skipped"] == []
        self.live.settle()

    def visit(self, view):
        self.page.goto(f"{self.live.url}/#/{view}")
        expect(self.connection).to_have_text("Live")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def card(self, node):
        return self.page.get_by_role("article", name=node, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def confirm(self, name):
        self.dialog.get_by_role("button", name=name, exact=True).click()

    def do(self, action):
        """Presses a button, and the one of the same name in the dialog that it opens."""
        self.button(action).click()
        self.confirm(action)

    def write(self, text):
        self.editor.press("Control+a")
        self.page.keyboard.insert_text(text)

    def rewrite(self, line, text):
        """Replaces the first line in sight that holds `line`, keeping its indentation."""
        self.editor.locator(".cm-line", has_text=line).first.click()
        self.page.keyboard.press("End")
        self.page.keyboard.press("Shift+Home")
        self.page.keyboard.insert_text(text)

    def pod(self, name):
        return self.live.call("GET", f"{PODS}/{name}")
