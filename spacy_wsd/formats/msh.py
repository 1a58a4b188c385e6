"""Read the MSH WSD corpus (Jimeno-Yepes, McInnes and Aronson, 2011) as it is distributed."""

import re
from collections.abc import Iterator
from pathlib import Path

from spacy_wsd.errors import InputError
from spacy_wsd.formats.files import open_bytes, reading
from spacy_wsd.formats.rows import Row

_ROW = re.compile(r'(\d+),"(.*?)<e>(.*?)</e>(.*)",M(\d{1,3})')


def read_msh(path: Path) -> Iterator[Row | InputError]:
    """Yield the abstracts of one term's `.arff` file, each with its mention labelled by CUI."""
    term = path.name[: path.name.lower().rindex(".arff")].removesuffix("_pmids_tagged")
    cuis: list[str] = []
    with reading(path), open_bytes(path) as file:
        for number, raw in enumerate(file, 1):
            # The corpus is UTF-8, but for eight broken characters.
            line = raw.decode("utf-8-sig", "replace").strip()
            where = f"{path}, line {number}"
            if line.upper().startswith("@RELATION"):
                cuis = re.findall(r"C\d+", line)
            elif line and not line.startswith(("@", "%")):
                if not cuis:
                    raise InputError(f"{path}: not an MSH WSD file, as @RELATION lists no CUIs.")
                yield _row(line, term, cuis, where)


def _row(line: str, term: str, cuis: list[str], where: str) -> Row | InputError:
    match = _ROW.fullmatch(line) if line.count("<e>") == line.count("</e>") == 1 else None
    if not match or not 1 <= int(match[5]) <= len(cuis):
        return InputError(f'{where}: expected PMID,"text with <e>the term</e>",M1 to M{len(cuis)}.')
    before, mention, after = (
        part.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        for part in match.group(2, 3, 4)
    )
    start, end = len(before), len(before + mention)
    span = {"start": start, "end": end, "term": term, "label": cuis[int(match[5]) - 1]}
    return Row({"id": match[1], "text": before + mention + after, "spans": [span]}, where)
