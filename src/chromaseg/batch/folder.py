"""Runs a job over files into an output folder, doing only what is not there yet."""

import errno
import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from chromaseg import __version__
from chromaseg.batch.engine import Workers
from chromaseg.batch.fingerprints import fingerprint_of, is_unchanged, remove_output
from chromaseg.batch.job import Job
from chromaseg.batch.journal import Journal, Record, open_journal
from chromaseg.errors import InputError, interruptible
from chromaseg.io.files import PARTIAL_SUFFIX, PathLike, as_path, atomic, output_folder
from chromaseg.io.layout import SUFFIXES
from chromaseg.io.search import find_images, output_stems
from chromaseg.io.tables import write_results
from chromaseg.progress import Progress


@dataclass
class Summary:
    """How a batch went: the inputs in all, those finished before, each failure's message, and
    where outputs that someone had edited are now."""

    total: int
    reused: int = 0
    errors: dict[str, str] = field(default_factory=dict)
    edited: list[Path] = field(default_factory=list)


class _Task(NamedTuple):
    name: str
    path: Path
    source: str
    outputs: dict[str, str]


def run_job(
    job: Job,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    workers: Workers,
    progress: Progress | None = None,
) -> Summary:
    folder = output_folder(output)
    root, names = _find_inputs(inputs, folder)
    described = {"chromaseg": __version__, **job.settings()}
    settings = json.dumps(described, indent=2) + "\n"
    digest = hashlib.sha256(settings.encode()).hexdigest()
    summary = Summary(len(names))
    stems = output_stems(names)

    def task(index: int) -> _Task:
        path = root / names[index]
        outputs = {kind: f"{kind}/{stems[index]}{SUFFIXES[kind]}" for kind in job.kinds}
        return _Task(names[index], path, f"{digest} {_identity(path)}", outputs)

    with open_journal(folder, described["command"]) as journal:
        summaries = {"results.csv": True, "settings.json": True, **job.summaries}
        wanted = [name for name, is_wanted in summaries.items() if is_wanted]
        journal.claim((name, None) for name in wanted)
        tasks = map(task, range(len(names)))
        journal.claim((name, one.path) for one in tasks for name in one.outputs.values())
        left = [i for i in range(len(names)) if not _is_done(task(i), journal, folder)]
        summary.reused = len(names) - len(left)
        if not summary.reused:
            _try_new_settings(job, map(task, left), journal, digest)
        for index in left:
            summary.edited += _clear(names[index], journal, folder)
        for name in filter(journal.owns, summaries if left else wanted):
            summary.edited += _clear_summary(name, journal, folder)
        outcomes = workers.map(partial(_make, job, folder), map(task, left), len(left))
        for done, (record, edited) in enumerate(outcomes, summary.reused + 1):
            summary.edited += edited
            name = record.row["path"]
            journal.put(name, record)
            if record.row["status"] != "ok":
                summary.errors[name] = record.row["error"]
            if progress:
                progress(done, len(names))
        with atomic(folder / "settings.json") as file:
            file.write_text(settings)
        job.summarize(folder, partial(journal.get_all, names))
        write_results(folder, job.columns, (record.row for record in journal.get_all(names)))
        for name in wanted:
            journal.put_fingerprint(name, fingerprint_of(folder / name))
        _remove_partial_files(folder)
    return summary


def _find_inputs(inputs: PathLike | Iterable[PathLike], folder: Path) -> tuple[Path, list[str]]:
    """The inputs, without the output folder's images unless that folder was itself asked for."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    written = [folder / kind for kind in SUFFIXES]
    inside = any(as_path(path).resolve().is_relative_to(folder) for path in given)
    root, names = find_images(given, skip=[] if inside else [folder])
    prefixes = tuple(f"{kind}{os.sep}" for kind in written)
    for name in names:  # A journal hides outputs from searches, but not from links or globs.
        if os.path.realpath(root / name).startswith(prefixes):
            raise InputError(f"{root / name} lies among the outputs; choose another output folder")
    return root, names


def _identity(path: Path) -> str:
    """Changes whenever the file does, even if its modification time is put back."""
    with suppress(OSError):
        status = path.stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {path}"
    return "missing"


def _is_done(task: _Task, journal: Journal, folder: Path) -> bool:
    record = journal.get(task.name)
    if record is None or record.source != task.source:
        return False
    return all(is_unchanged(folder / x, record.outputs.get(x, [])) for x in task.outputs.values())


def _try_new_settings(job: Job, tasks: Iterable[_Task], journal: Journal, digest: str) -> None:
    """Stop before a slip, such as a box outside every photo, clears away a good run."""
    failure = None
    for task in tasks:
        record = journal.get(task.name)
        if record and record.outputs and not record.source.startswith(digest):
            row = _dry_run(job, task).row
            if row["status"] == "ok":
                return
            failure = failure or f"{task.name}: {row['error']}"
    if failure:
        raise InputError(f"{failure}; no earlier input works now, so their outputs are kept")


def _clear(name: str, journal: Journal, folder: Path) -> list[Path]:
    """Remove an input's stale outputs, and return where the edited ones are now."""
    record = journal.get(name)
    outputs = record.outputs.items() if record else ()
    kept = [
        path
        for output, fingerprint in outputs
        for path in remove_output(folder, output, fingerprint)
    ]
    journal.forget(name)
    return kept


def _clear_summary(name: str, journal: Journal, folder: Path) -> list[Path]:
    kept = remove_output(folder, name, journal.get_fingerprint(name))
    journal.put_fingerprint(name, None)
    return kept


def _make(job: Job, folder: Path, task: _Task) -> tuple[Record, list[Path]]:
    """Outputs with no record, as after a kill, count as edited unless they would be made alike."""
    orphans = [name for name in task.outputs.values() if (folder / name).exists()]
    fingerprints = _dry_run(job, task).outputs if orphans else {}
    kept = [
        path for name in orphans for path in remove_output(folder, name, fingerprints.get(name, []))
    ]
    return _process(job, folder, task), kept


def _dry_run(job: Job, task: _Task) -> Record:
    with TemporaryDirectory() as scratch:
        return _process(job, Path(scratch), task)


@interruptible()
def _process(job: Job, folder: Path, task: _Task) -> Record:
    outputs = {kind: folder / name for kind, name in task.outputs.items()}
    try:
        row, annotations = job.process(task.path, outputs)
    except (InputError, MemoryError, OSError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
            raise  # No other file would fare better.
        reason = str(error).removeprefix(f"{task.path}: ") or "not enough memory"
        return Record(task.source, {"path": task.name, "status": "error", "error": reason}, {}, [])
    fingerprints = {name: fingerprint_of(folder / name) for name in task.outputs.values()}
    return Record(
        task.source, {"path": task.name, "status": "ok", **row}, fingerprints, annotations
    )


def _remove_partial_files(folder: Path) -> None:
    """Remove what a killed run was in the middle of writing."""
    pattern = f".*{PARTIAL_SUFFIX}"
    for found in (folder.glob(pattern), *((folder / kind).rglob(pattern) for kind in SUFFIXES)):
        for path in found:
            path.unlink(missing_ok=True)
