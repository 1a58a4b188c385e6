"""Read the cells of an Excel workbook."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import open_bytes, reading
from spacy_wsd.formats.rows import unguard_cell

EXCEL_SUFFIXES = (".xlsx", ".xlsm")

#: In the place of a formula whose value the workbook does not hold.
UNCOMPUTED = object()


def read_sheets(path: Path) -> Iterator[tuple[str, Iterator[list[Any]]]]:
    """Yield the place of each visible sheet, and the values in each of its rows."""
    import openpyxl

    with _reading(path), open_bytes(path) as file:

        @cache
        def workbook(with_values: bool) -> Any:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles and such, which are not read
                return openpyxl.load_workbook(file, read_only=True, data_only=with_values)

        def rows(title: str, with_values: bool) -> Iterator[tuple[int, Any]]:
            sheet = workbook(with_values)[title]
            sheet.reset_dimensions()  # some programs state a wrong size
            yield from enumerate(sheet.iter_rows())

        for sheet in workbook(True).worksheets:
            if sheet.sheet_state == "visible":
                grid = _grid(rows(sheet.title, True), rows(sheet.title, False), path)
                yield f"{path}, sheet {sheet.title}", grid


def _grid(values: Iterator[Any], formulas: Iterator[Any], path: Path) -> Iterator[list[Any]]:
    """openpyxl reads values or formulas, so the formulas are read only as far as is needed."""
    from openpyxl.cell.read_only import EMPTY_CELL

    with _reading(path):
        for number, cells in values:
            row = list(map(_value, cells))
            # A formula that gave empty text has the type "str".
            if empty := [
                i
                for i, cell in enumerate(cells)
                if cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"
            ]:
                written = next(cells for at, cells in formulas if at == number)
                for i in empty:
                    row[i] = UNCOMPUTED if written[i].data_type == "f" else ""
            yield row


def _value(cell: Any) -> Any:
    """A cell's value as it is shown: `007`, and a line end for `_x000D_`."""
    from openpyxl.utils.escape import unescape

    value = "" if cell.value is None else cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        value = str(value).zfill(len(cell.number_format))
    return unguard_cell(unescape(value)) if isinstance(value, str) else value


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    with reading(path):
        try:
            yield
        except (BadZipFile, LookupError, SyntaxError, ValueError):
            raise InputError(
                f"{path}: not an Excel workbook, or one that is damaged or has a password. "
                "Save it as .xlsx or .csv."
            ) from None
