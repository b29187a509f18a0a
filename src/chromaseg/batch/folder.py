"""Runs a job over files into an output folder, doing only what is not there yet."""

import errno
import hashlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from chromaseg import __version__
from chromaseg.batch.engine import Workers
from chromaseg.batch.job import Job, Record
from chromaseg.batch.outputs import ADVICE, Origin, OutputFolder, open_outputs
from chromaseg.batch.table import Table
from chromaseg.batch.tiles import TileRunner
from chromaseg.errors import InputError, interruptible
from chromaseg.io.files import PathLike, atomic, output_folder
from chromaseg.io.journal import LOST
from chromaseg.io.layout import RESULTS, SETTINGS, TILES
from chromaseg.io.search import find_images, natural_order, output_stems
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
    settings: str  # Their digest.
    outputs: dict[str, str]  # By kind.
    is_tiled: bool


def run_job(
    job: Job,
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    workers: Workers,
    progress: Progress | None = None,
    *,
    force: bool = False,
) -> Summary:
    folder, (root, names) = output_folder(output), find_images(inputs)
    command = job.settings()["command"]
    with open_outputs(folder, force=force) as outputs:
        journal, table = outputs.journal, Table(outputs, command)
        earlier = journal.get("exports", command) or {}
        job = job.with_exports({name: x for name, x in earlier.items() if outputs.owns(name)})
        settings = {"chromaseg": __version__, **job.settings()}
        digest = hashlib.sha256(_as_json(settings).encode()).hexdigest()
        summaries, owner = [*job.exports, SETTINGS, RESULTS], f"chromaseg {command}"
        for name in reversed(summaries):
            outputs.claim(name, owner)

        root, names = table.rebased(root, names)
        renamed = table.renamed(root, names)
        others = table.origins.keys() - names - set(renamed.values())
        dropped = _rows_to_drop(table, others, settings, outputs)
        listed = [*names, *(others - dropped)]
        tasks = [
            _plan(job, name, root / name, digest, stem)
            for name, stem in zip(names, output_stems(listed), strict=False)
        ]
        _check_apart(tasks, outputs)
        left = [task for task in tasks if not _is_done(task, table, outputs)]
        for task in left:
            for name in task.outputs.values():
                outputs.claim(name, task.path)
            if task.name in table.origins and task.name not in table.failed:
                row = f"the row of {task.name} in {folder / RESULTS}"
                outputs.check_origin(row, table.origins[task.name], task.path)

        def commit(record: Record) -> None:
            name: str = record.row["path"]
            table.remove_outputs(renamed.get(name, name))
            table.put(record)
            for file in record.outputs:
                outputs.commit(file, record.origin)
            if name in renamed:
                table.forget(renamed[name])

        journal.put("settings", digest, settings)
        reused, failures = len(tasks) - len(left), []
        records = _run(job, left, outputs, workers, progress)
        for done, record in enumerate(records, reused + 1):
            if record.row["status"] == "ok":
                commit(record)
            else:
                failures.append(record)
            if progress:
                progress(done, len(tasks))
        errors = {record.row["path"]: record.row["error"] for record in failures}
        if len(errors) == len(tasks):  # A slip, such as a box outside every photo, deletes nothing.
            for name in sorted(errors.keys() & table.origins.keys() - table.failed):
                if table.settings[name] != digest:
                    reason = f"{name}: {errors[name]}"
                    raise InputError(f"{reason}; no input works now, so their outputs are kept")
        for record in failures:
            commit(record)
        for name in dropped:
            table.forget(name)

        _write_summaries(job, table, digest, outputs.staging)
        journal.put("exports", command, job.exports)
        for name in summaries:
            outputs.commit(name, Origin(owner))
        journal.forget(*LOST)
        if not any(task.is_tiled and task.name in errors for task in tasks):
            shutil.rmtree(folder / TILES, ignore_errors=True)
    return Summary(len(tasks), reused, errors, outputs.edited)


def _plan(job: Job, name: str, path: Path, digest: str, stem: str) -> _Task:
    suffixes, is_tiled = job.plan(path)
    return _Task(name, path, digest, {k: f"{k}/{stem}{x}" for k, x in suffixes.items()}, is_tiled)


def _rows_to_drop(
    table: Table, others: set[str], settings: dict[str, Any], outputs: OutputFolder
) -> set[str]:
    """Of the rows that this run leaves alone: errors of files that are gone, and with `force`,
    the results for another target."""

    def target_of(described: dict[str, Any]) -> str:
        target = described.get("target") or {"name": "object"}
        return target["name"] + (
            f" ({', '.join(target['classes'])})" if "classes" in target else ""
        )

    used = {digest: table.described(digest) for digest in set(table.settings.values())}
    unlike = {k: target_of(x) for k, x in used.items() if x and target_of(x) != target_of(settings)}
    foreign = {name for name in others if table.settings[name] in unlike}
    if (results := foreign - table.failed) and not outputs.force:
        name = min(results)
        raise InputError(
            f"{outputs.path / RESULTS} holds other images' results for the target "
            f"{unlike[table.settings[name]]}, such as {name}; {ADVICE}"
        )
    return foreign | {
        x for x in others & table.failed if not os.path.lexists(table.origins[x].name)
    }


def _check_apart(tasks: list[_Task], outputs: OutputFolder) -> None:
    """Searches pass over outputs, but links, globs and names can still reach them."""
    planned = {name for task in tasks for name in task.outputs.values()}
    prefix = f"{outputs.path}{os.sep}"
    for task in tasks:
        if (real := os.path.realpath(task.path)).startswith(prefix):
            name = real.removeprefix(prefix).replace(os.sep, "/")
            if name in planned or ("/" in name and outputs.owns(name)):
                raise InputError(
                    f"{task.path} lies among the outputs; choose another output folder"
                )


def _is_done(task: _Task, table: Table, outputs: OutputFolder) -> bool:
    if table.settings.get(task.name) != task.settings or task.name in table.failed:
        return False
    record = table[task.name]
    return (
        record.origin.name == str(task.path)
        and record.origin.is_of(task.path)
        and all(outputs.origin_of(x) == record.origin for x in task.outputs.values())
        and all(map(outputs.is_intact, task.outputs.values()))
    )


def _run(
    job: Job, tasks: list[_Task], outputs: OutputFolder, workers: Workers, progress: Progress | None
) -> Iterator[Record]:
    """The workers take whole files, and then the tiles of one large file after another."""
    whole = [task for task in tasks if not task.is_tiled]
    if whole:
        yield from workers.map(partial(_process, job, outputs.staging), whole, len(whole), _failure)
    runner = TileRunner(workers, outputs.path / TILES, progress)
    yield from (_process(job, outputs.staging, task, runner) for task in tasks if task.is_tiled)


@interruptible()
def _process(job: Job, staging: Path, task: _Task, runner: TileRunner | None = None) -> Record:
    try:
        origin = Origin.of(task.path)
        files = {kind: staging / name for kind, name in task.outputs.items()}
        runner = runner and runner.for_input(task.settings, origin.fingerprint, list(files))
        row, annotations, tables = job.process(task.path, files, runner)
    except (InputError, MemoryError, OSError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
            raise  # Every other file would fail too.
        if getattr(error, "filename", None) == str(task.path):
            return _failure(task, f"cannot be read: {getattr(error, 'strerror', error)}")
        return _failure(task, str(error).removeprefix(f"{task.path}: ") or "not enough memory")
    row = {"path": task.name, "status": "ok", **row}
    return Record(origin, task.settings, row, list(task.outputs.values()), annotations, tables)


def _failure(task: _Task, reason: str) -> Record:
    row = {"path": task.name, "status": "error", "error": reason}
    return Record(Origin(str(task.path)), task.settings, row, [], None)


def _write_summaries(job: Job, table: Table, digest: str, folder: Path) -> None:
    """settings.json holds this run's settings, and under "earlier" those of the other rows."""
    paths = defaultdict(list)
    for name in sorted(table.settings, key=natural_order):
        paths[table.settings[name]].append(name)
    earlier = [table.described(key) | {"paths": x} for key, x in paths.items() if key != digest]
    with atomic(folder / SETTINGS) as file:
        file.write_text(
            _as_json(table.described(digest) | ({"earlier": earlier} if earlier else {}))
        )
    job.export(folder, table.__iter__)
    write_results(folder, job.columns, (record.row for record in table))


def _as_json(settings: dict[str, Any]) -> str:
    return json.dumps(settings, indent=2) + "\n"
