"""Take the corrections that a user typed into a translated text file, and keep them as edits."""

import getpass
import logging
import re
from contextlib import suppress
from pathlib import Path

from sakura.errors import FileError
from sakura.i18n import msg
from sakura.jobs import corrections
from sakura.jobs.alignment import replaced_lines
from sakura.jobs.corrections import Correction
from sakura.jobs.disk import outputs
from sakura.jobs.disk.sources import identity, storable
from sakura.jobs.editions import is_current
from sakura.jobs.recipe import for_job
from sakura.jobs.store import history, records, segments
from sakura.jobs.store.outputs import in_project, written_by
from sakura.jobs.workspace import Workspace
from sakura.utils.decoding import decode

log = logging.getLogger(__name__)

_ARCHIVE = b"PK\x03\x04"
"""How an EPUB or a workbook begins. Those have no lines to compare."""
_SLOT = re.compile("\U000f0000([0-9]+)\U000f0001")


def user_name() -> str:
    """The author of what is changed through a command or in Python."""
    try:
        return storable(getpass.getuser())
    except (ImportError, KeyError, OSError):  # A container's user may have no name.
        return ""


def read_back(workspace: Workspace, job: str, first: Path) -> None:
    """From every output of the job, so that a correction also reaches a bilingual or Traditional copy.

    Once one file has given edits the others are out of date, so the one that is about to be replaced goes `first`.
    """
    with workspace.store.reading() as db:
        paths = written_by(db, job)
    for path in (first, *(path for path in paths if identity(path) != identity(first))):
        with suppress(FileError):  # If it is about to be replaced, `write_output` reports it or keeps a copy.
            _read_back(workspace, job, path)


def read_back_project(workspace: Workspace, project: str | None) -> None:
    """From the outputs of a project, or with None of all: an export would lack them, and an import outdate them."""
    with workspace.store.reading() as db:
        written = in_project(db, project)
    for job, path in written:
        with suppress(FileError):
            _read_back(workspace, job, path)


def _read_back(workspace: Workspace, job: str, path: Path) -> None:
    """Whatever change cannot be kept so, such as an added line, makes `write_output` keep a copy of the file.

    No format is known here. Rendering numbered slots shows which line holds which segment, and a correction is
    taken only if rendering it gives the user's line exactly.
    """
    with workspace.store.reading() as db:
        written = outputs.last_written(db, path)
    if written is None or written.job != job:
        return
    data = outputs.present(path)
    if not data or data.startswith(_ARCHIVE) or outputs.fingerprint(data) == written.digest:
        return
    document = workspace.jobs.document(job)
    theirs = _lines(data, path)
    with workspace.store.reading() as db:
        stored = records.row(db, job)
        if not is_current(db, stored, document):
            return
        texts, protect = segments.texts(db, stored["edition"]), for_job(db, stored).rules.protect
        ids, as_of = segments.ids(db, stored["edition"]), db.now()

    def rendered(changes: dict[int, str]) -> bytes:
        changed = [changes.get(index, text) for index, text in enumerate(texts)]
        forms = {"bilingual": written.bilingual, "traditional": written.traditional}
        return document.render(changed, protect=protect, **forms)[document.name]

    ours = rendered({})
    if outputs.fingerprint(ours) != written.digest:
        return  # The job has moved on since, so there is no telling whose a difference is.
    slots = {
        index: f"\U000f0000{index}\U000f0001"
        for index, text in enumerate(texts)
        if "\n" not in (text or document.segments[index].text) and (text or not written.bilingual)
    }
    template, before = _lines(rendered(slots), path), _lines(ours, path)
    if len(template) != len(before):
        return
    changed = _changed_lines(before, theirs)
    found = {number: edit for number, line in changed.items() if (edit := _filling(template[number], line))}
    trial = dict(enumerate(_lines(rendered(dict(found.values())), path)))
    edits = dict(edit for number, edit in found.items() if trial.get(number) == changed[number])
    complete = _lines(rendered(edits), path) == theirs
    with workspace.store.writing() as db:
        rows = segments.find(db, [ids[index] for index in edits])
        # A line that someone has changed in this very moment is not overwritten. The file is then kept as a copy.
        wanted = [
            Correction(row, text)
            for index, text in edits.items()
            if (row := rows.get(ids[index])) and row["revision"] <= as_of
        ]
        if wanted:
            change = history.begin(db, stored["project"], job, "import", user_name(), {"label": storable(path.name)})
            corrections.write(db, change, wanted)
        if complete and len(wanted) == len(edits):
            outputs.note_written(db, path, written._replace(digest=outputs.fingerprint(data)))
    if wanted:
        log.info(msg("Lines that you corrected in {path} are kept as edits: {count}", path=path, count=len(wanted)))


def _lines(data: bytes, path: Path) -> list[str]:
    return re.split(r"\r\n?|\n", decode(data, str(path)).rstrip("\r\n"))


def _changed_lines(before: list[str], after: list[str]) -> dict[int, str]:
    """What each line of `before` has become, where lines were replaced one for one."""
    # Blank lines are left out, so that adding or dropping one hides no pair.
    numbers = [number for number, line in enumerate(before) if line]
    after = [line for line in after if line]
    return {numbers[old]: after[new] for old, new in replaced_lines([before[number] for number in numbers], after)}


def _filling(template: str, line: str) -> tuple[int, str] | None:
    """The segment whose slot is alone in `template`, and what `line` has in its place."""
    parts = _SLOT.split(template)
    if len(parts) != 3:
        return None
    opening, index, close = parts
    text = line[len(opening) : len(line) - len(close)]
    return (int(index), text) if text and opening + text + close == line else None
