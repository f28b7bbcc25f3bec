"""What spreadsheets and typists do to a table. Students' predictions and staff's sheets share it."""

import re
import unicodedata

# A title and notes may stand above a table.
ROWS_ABOVE_HEADER = 30
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_WHOLE_NUMBER = re.compile(r'(?:=")?(\d+)(?:[.,]0+)?"?')


def is_workbook(content: bytes) -> bool:
    return content.startswith(_WORKBOOK_SIGNATURES)


def trimmed(cell: str) -> str:
    """Return the cell without the spaces and invisible marks around it."""
    return cell.strip().strip("\ufeff\u200b")


def squeezed(text: str) -> str:
    """Return only its letters and digits, in one case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def loose_id(text: str) -> str:
    """Return what a spreadsheet or a typist cannot change about an id, as by dropping its leading zeros."""
    text = unicodedata.normalize("NFC", text).casefold().removeprefix("'")
    number = _WHOLE_NUMBER.fullmatch(text)
    return (number[1].lstrip("0") or "0") if number else text
