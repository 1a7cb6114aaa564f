"""A page as a browser would take it apart."""

from html.parser import HTMLParser

HOSTILE = '<script>alert(1)</script><img src=x onerror="alert(2)">\'"&'
PIXEL = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements = []
        self._pieces = []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag in {"div", "dd", "td"}:
            self._pieces.append(" ")

    def handle_data(self, data):
        if self.cdata_elem not in ("style", "script"):
            self._pieces.append(data)

    @property
    def text(self):
        return " ".join("".join(self._pieces).split())

    def find(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    @property
    def active_parts(self):
        """Whatever could run, load or lead out of the folder."""
        found = [tag for tag, _ in self.elements if tag in {"script", "iframe", "object", "form", "base"}]
        for _, attributes in self.elements:
            for name, value in attributes.items():
                inert = (value or "").startswith(("data:", "#", "feedback/"))
                if (
                    name.startswith("on")
                    or (name in {"src", "href"} and not inert)
                    or "url(" in (value or "")
                ):
                    found.append(f"{name}={value}")
        return found
