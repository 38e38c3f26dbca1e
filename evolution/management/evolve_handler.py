"""What the `evolve` command does with its parsed options."""

import json
import os
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.core.management.base import OutputWrapper

from evolution.engine.budget import Budget, StopReason
from evolution.engine.errors import InputError
from evolution.engine.executors import Executor
from evolution.engine.extras import import_extra
from evolution.engine.files import write_atomically
from evolution.engine.fitness import restore_sign
from evolution.engine.formatting import format_count
from evolution.engine.network import load_network, to_document
from evolution.engine.progress import ProgressBar
from evolution.formats import SUFFIXES, export_network
from evolution.management.base import handle_interrupts
from evolution.models import Run
from evolution.models.dataset import Dataset
from evolution.runs.datasets import store_table
from evolution.runs.executors import open_executor
from evolution.runs.export import build_genome_document
from evolution.runs.lifecycle import get_run
from evolution.runs.lineage import compute_lineage
from evolution.runs.registry import get_presets
from evolution.runs.scheduler import foreground
from evolution.runs.scheduler.lease import Lease
from evolution.tasks.table.dataset import TableOptions
from evolution.tasks.table.preset import PREFIX as TABLE_PREFIX
from evolution.tasks.table.preset import load_table

BUDGET_OPTIONS = ("generations", "seconds", "evaluations")
NEW_RUN_OPTIONS = ("preset", "algorithm", "seed", "set", "neat_config", "from_file", "from_run")
EXIT_CODE_INTERRUPTED = 130


@dataclass
class EvolveHandler:
    """Evolves one run in the foreground, and reports its result."""

    stdout: OutputWrapper
    stderr: OutputWrapper

    def handle(self, options: dict[str, Any]) -> None:
        """Exit with a code other than 0 unless the run finishes."""
        if options["save"]:
            _check_writable(options["save"])
        evolve = self._evolve_new_run if options["resume"] is None else _evolve_stored_run
        with open_executor(options["threads"]) as executor, handle_interrupts():
            run = evolve(options, executor)
        self._report_result(run, options["save"], as_json=options["json"])
        if run.stop_reason == StopReason.INTERRUPTED:
            raise SystemExit(EXIT_CODE_INTERRUPTED)
        if run.status != Run.Status.FINISHED or (options["save"] and run.champion is None):
            raise SystemExit(1)

    def _evolve_new_run(self, options: dict[str, Any], executor: Executor) -> Run:
        if (name := options["preset"]) is None:
            raise InputError(
                "Name a preset, gym:ENV_ID or csv:FILE, or a run with --resume. "
                f"Presets: {', '.join(get_presets())}."
            )
        overrides: dict[str, object] = dict(map(_parse_override, options["set"] or []))
        self.stderr.style_func = None
        if path := options["neat_config"]:
            from evolution.formats.neat_config import read_neat_config

            config = read_neat_config(path)
            overrides = config.settings | overrides
            if config.unsupported_keys:
                keys = ", ".join(config.unsupported_keys)
                self.stderr.write(f"These keys of {path} have no counterpart: {keys}.")
        if name.startswith(TABLE_PREFIX) and not Dataset.objects.filter(name=name).exists():
            file_name, table = load_table(name, TableOptions.extract(overrides))
            self.stderr.write(table.description)
            name = store_table(file_name, table).name
        lease = foreground.start_run(
            name,
            algorithm=options["algorithm"] or "",
            seed=options["seed"],
            overrides=overrides,
            **_load_ancestor_options(options["from_file"], options["from_run"]),
            **{option: options[option] for option in BUDGET_OPTIONS},
        )
        return _evolve_with_progress(lease, executor)

    def _report_result(self, run: Run, save_path: Path | None, *, as_json: bool) -> None:
        # With --json, standard output holds nothing else.
        output = self.stderr if as_json else self.stdout
        output.style_func = None
        if run.traceback:
            self.stderr.write(run.traceback)
        outcome = run.message or f"Another process changed its status to {run.status}."
        output.write(f"{run}, seed {run.seed}. {outcome}")
        if not run.is_reproducible:
            output.write("Its task uses unseeded random numbers, so this seed does not repeat it.")
        if (champion := run.champion) and champion.assessment:
            output.write(
                f"{format_count(run.generation, 'generation')} and "
                f"{format_count(run.evaluations, 'evaluation')} in {run.seconds:.2f} s.\n"
                f"Champion, from generation {champion.generation:,}: "
                f"{champion.assessment['summary']}"
            )
            if save_path is not None:
                origin = build_genome_document(champion)["origin"]
                suffix = _get_save_suffix(save_path)
                write_atomically(save_path, export_network(champion.load_network(), suffix, origin))
                output.write(f"Saved to {save_path}")
        else:
            output.write("No generation was completed, so there is no champion.")
        if as_json:
            self.stdout.write(json.dumps(_serialize_result(run)))


def _serialize_result(run: Run) -> dict[str, object]:
    return {
        "run": run.pk,
        "status": run.status,
        "solved": run.solved,
        "generations": run.generation,
        "evaluations": run.evaluations,
        "moves": run.moves,
        "best_fitness": restore_sign(run.best_fitness, run.is_minimized),
        "seconds": run.seconds,
    }


def _evolve_stored_run(options: dict[str, Any], executor: Executor) -> Run:
    if any(options[name] is not None for name in NEW_RUN_OPTIONS):
        raise InputError("A resumed run keeps its preset, algorithm, seed, settings and ancestor.")
    run = get_run(options["resume"])
    budget = Budget(**{name: options[name] for name in BUDGET_OPTIONS})
    if (lease := foreground.resume_run(run, budget, executor)) is None:
        return run
    return _evolve_with_progress(lease, executor)


def _evolve_with_progress(lease: Lease, executor: Executor) -> Run:
    with closing(ProgressBar(str(lease.run), lease.run.budget)) as progress_bar:
        return foreground.evolve_run(lease, executor, progress_bar.update)


def _load_ancestor_options(path: str | None, run_id: int | None) -> dict[str, Any]:
    if run_id is None:
        return {} if path is None else {"ancestor": to_document(load_network(path))}
    if (champion := (run := get_run(run_id)).champion) is None:
        raise InputError(f"Run {run_id} has no champion to start from.")
    return {"ancestor": champion.document, "ancestor_lineage": compute_lineage(run)}


def _parse_override(text: str) -> tuple[str, str]:
    key, separator, value = text.partition("=")
    if not separator:
        raise InputError(f"--set takes KEY=VALUE, got {text!r}.")
    return key.strip(), value.strip()


def _get_save_suffix(path: Path) -> str:
    """Return the format for `--save`, which writes JSON under any name that is not an export's."""
    return path.suffix.lower() if path.suffix.lower() in SUFFIXES else ".json"


def _check_writable(path: Path) -> None:
    """Fail before the run, rather than after it."""
    if _get_save_suffix(path) == ".onnx":
        import_extra("onnx", "onnx")
    if path.is_dir():
        raise InputError(f"Cannot save to {path}: it is a directory.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot save to {path}: there is no directory {path.parent}.")
    targets = [path] if path.exists() else []
    if path.is_file() or not path.exists():
        # An atomic write creates a temporary file beside its target.
        targets.append(path.resolve().parent)
    if not all(os.access(target, os.W_OK) for target in targets):
        raise InputError(f"Cannot save to {path}: permission denied.")
