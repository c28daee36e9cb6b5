"""Binary formats that we do not read, but know by their first bytes, so that a message can say what to do."""

import re

from kitestream.formats.archives import WORKBOOK
from kitestream.formats.source import NOT_TEXT
from kitestream.mapreduce import InputError
from kitestream.sniff.head import Head

BINARY_FORMATS = {
    rb"PK\x03\x04.*(?:\[Content_Types\]|xl/|_rels/|docProps/|mimetype)|\xd0\xcf\x11\xe0": WORKBOOK,
    rb"Obj\x01(?![ -\xff])": "this is Avro; save the table as Parquet, ORC or text",
    rb"ARROW1\0": "this is Arrow's own format; save the table as Parquet",
    rb"(?s).{257}ustar *\0": "this is a tar archive; unpack it, and give its files",
    rb"SEQ[\x04-\x06]": "this is a SequenceFile; `hadoop fs -text` prints it as text",
    rb"PAR1\x15|ORC.{0,9}\0": "this is Parquet or ORC; give kiterank its path, without an archive around it",
}
UTF_16_OR_A_NUL = rb"\xff\xfe|\xfe\xff|.*\0"


def refuse_binary(head: Head) -> None:
    if not head.lines:
        return
    is_zip = head.lines[0].startswith(b"PK")  # Its dates and sizes may hold the byte of a line break.
    start = b" ".join(head.lines[:3]) if is_zip else head.lines[0]
    for expression, cause in BINARY_FORMATS.items():
        if re.match(expression, start):
            raise InputError(cause, head.name)
    if re.match(UTF_16_OR_A_NUL, start):
        archives = "An archive's name must end in .gz, .bz2, .xz, .zst, .deflate or .zip"
        raise InputError(f"{NOT_TEXT}. {archives}", head.name, 1)
