"""The kinds of value that kiterank's own options take, and how each is checked."""

from __future__ import annotations

import codecs
import math
import os
import re

from kiterank.flags import Kind, choice, number
from kitestream.formats.numbers import ANY_FLOAT
from kitestream.formats.pattern import compiled, unescaped
from kitestream.formats.where import Condition

ENGINE, CONVENTION = choice("local", "hadoop", "spark"), choice("classic", "probability", "neo4j")
NUMBER = re.compile(ANY_FLOAT.decode())
# Text such as 1/4 or 0,25, which was meant as a number unless a file has that name.
MISTYPED_NUMBER = re.compile(r"[\d.,/ ]*\d[,/][\d.nN ]+")
# Hadoop's names for the number of reducers.
REDUCER_SETTINGS = "mapreduce.job.reduces", "mapred.reduce.tasks"
GRAPH_FORMATS = "links", "edges", "adjacency", "matrix", "csv", "mtx"


def encoding_name(text: str) -> str:
    try:
        "".encode(text)
        return codecs.lookup(text).name
    except LookupError:
        raise ValueError("expected the name of an encoding, such as utf-16, cp1252 or gb18030") from None


def template(*shapes: str) -> Kind:
    """Return the kind of value for a pattern. Its fields must be those of one shape, such as "page target"."""

    def parse(text: str) -> str:
        fields = sorted(compiled(os.fsencode(text)).fields)
        if any(fields == sorted(shape.split()) for shape in shapes):
            return text
        examples = [
            " ".join(f"{{{name}}}" for name in shape.split()) for shape in shapes if "weight" not in shape
        ]
        raise ValueError(f"expected the fields {', or '.join(examples).replace('links', 'links:SEP')}")

    return Kind("TEMPLATE", parse)


def separator_text(text: str) -> str:
    if not text or set(unescaped(os.fsencode(text))) & set(b'\0\r\n"'):
        raise ValueError(
            "expected the text between fields, such as :: or \\t, without a quote or a line break"
        )
    return text


def null_word(text: str) -> str:
    if not text.strip():
        raise ValueError("expected a word, such as NULL; an empty target is missing anyway")
    return text.strip()


def condition(text: str) -> str:
    Condition.parse(text)
    return text


def starting_ranks(text: str) -> str:
    """Return the value of --start in its standard form: `1/N`, a number, or the name of a file."""
    if text.replace(" ", "").upper() == "1/N":
        return "1/N"
    if not text or (MISTYPED_NUMBER.fullmatch(text) and not os.path.exists(text)):
        raise ValueError("expected a number such as 0.25, or 1/N, or a file")
    return repr(abs(number(0).parse(text))) if NUMBER.fullmatch(text) else text


def exact_number(text: str) -> str:
    """Keep a number as text, since a long integer would lose digits as a float."""
    if not NUMBER.fullmatch(text) or not math.isfinite(float(text)) and not text.lstrip("+-").isdigit():
        raise ValueError("expected a number, such as 3 or 0.25")
    return text


def factor_formats(text: str) -> str:
    if text.count(",") > 1:
        raise ValueError("expected one format, or two with a comma between")
    return ",".join(map(choice("triples", *GRAPH_FORMATS).parse, text.split(",")))


LINK_FIELDS = "page target", "page target weight", "page links", "page links weight"
LINK_PATTERN = template(*LINK_FIELDS)
ENTRY_PATTERN = template("row column value", "row value", "tag row column value", *LINK_FIELDS)
START = Kind("NUMBER|1/N|FILE", starting_ranks)
RESULT_PATTERN = template("page rank", "row column value")


def setting(text: str) -> str:
    key, _, value = text.partition("=")
    if not key or not value:
        raise ValueError("expected KEY=VALUE")
    return text
