"""Reading what `draw` wrote."""

import json
import re
from xml.etree import ElementTree

AWKWARD = [
    "$x^$",
    "</script><script>window.ran=1</script>",
    "<!--<script>",
    "a&amp;b",
    'O\'Neil "x"',
    "${graph}",
    "北京",
]


class Picture:
    def __init__(self, path):
        root = ElementTree.parse(path).getroot()
        groups = root.findall("*[@id='pages']/*")
        self.texts = [[text.text for text in group.findall("{*}text")] for group in groups]
        self.names = [texts[0] for texts in self.texts]
        self.ranks = [float(group.findtext("{*}title").rpartition(": ")[2]) for group in groups]
        self.circles = {name: group.find("{*}circle").attrib for name, group in zip(self.names, groups)}
        self.links = {
            (self.names[int(link.get("data-source"))], self.names[int(link.get("data-target"))]): link
            for link in root.findall("*[@id='links']/*")
        }
        self.caption = " ".join(text.text for text in root.findall("*[@id='legend']/{*}text")[2:])

    def centre(self, name):
        return float(self.circles[name]["cx"]), float(self.circles[name]["cy"])


def pages_in(webpage):
    return json.loads(re.search('id="graph">(.*?)</script>', webpage.read_text("utf-8"))[1])["pages"]
