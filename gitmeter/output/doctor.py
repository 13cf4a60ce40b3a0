"""The output of `doctor`: a line for each check, with the remedy if it failed."""

from typing import NamedTuple

from gitmeter.clients.registry import get_client, list_clients
from gitmeter.consent.signing_key import describe_key_problem
from gitmeter.core.paths import get_ledger_path
from gitmeter.core.timestamps import format_local_time
from gitmeter.operations.diagnosis import BackupState, Diagnosis, LedgerState
from gitmeter.operations.doctor import DoctorResult, Repairs
from gitmeter.output.formatting import format_count, format_name_list
from gitmeter.output.hook_problems import describe_hook_problem
from gitmeter.output.ingest import describe_unreadable_source
from gitmeter.workspace import describe_unmeasured_reason

_REPAIR = "`git meter doctor --repair`"
_NEEDS_LEDGER = "Not checked, because the ledger is not usable."


class Check(NamedTuple):
    kind: str
    message: str
    is_problem: bool = False


def list_checks(diagnosis: Diagnosis) -> list[Check]:
    return [
        _describe_consent(diagnosis),
        *_describe_hooks(diagnosis),
        *_describe_directories(diagnosis),
        _describe_ledger(diagnosis),
        _describe_backup(diagnosis),
        _describe_ingest(diagnosis),
        _describe_prices(diagnosis),
    ]


def describe_doctor_result(result: DoctorResult) -> list[str]:
    return [
        *(f"{'fixed':<9}{repair}" for repair in _list_repairs(result.repairs)),
        *(
            f"{'PROBLEM' if check.is_problem else 'ok':<9}{check.kind}: {check.message}"
            for check in list_checks(result.diagnosis)
        ),
    ]


def build_doctor_document(result: DoctorResult) -> dict[str, object]:
    checks = list_checks(result.diagnosis)
    return {
        "problems": [{"kind": c.kind, "message": c.message} for c in checks if c.is_problem],
        "checks": [{"kind": c.kind, "ok": not c.is_problem, "message": c.message} for c in checks],
        "repairs": _list_repairs(result.repairs),
    }


def _list_repairs(repairs: Repairs) -> list[str]:
    lines = []
    if repairs.corrupt_file_path:
        lines.append(f"Replaced the ledger. The bad file is {repairs.corrupt_file_path}.")
    if repairs.reinstalled_hooks:
        lines.append("Reinstalled the hooks.")
    if new_call_count := repairs.ingest_result.new_call_count:
        lines.append(f"Stored {format_count(new_call_count, 'call')} from the clients' files.")
    if repairs.replaced_backup:
        lines.append("Made a new backup.")
    return lines


def _describe_consent(diagnosis: Diagnosis) -> Check:
    if diagnosis.unmeasured_reason:
        cause = describe_unmeasured_reason(diagnosis.unmeasured_reason)
        return Check("consent", f"This clone is not measured: {cause}.", True)
    if diagnosis.is_key_missing:
        return Check("consent", f"No call can be stored: {describe_key_problem()}.", True)
    if not diagnosis.ledger_state.is_usable:
        return Check("consent", _NEEDS_LEDGER)
    if diagnosis.clones_needing_consent:
        directories = ", ".join(diagnosis.clones_needing_consent)
        message = f"Consent was signed with a lost key in {directories}. Run `git meter on` there."
        return Check("consent", message, True)
    if diagnosis.measured_since_ms is not None:
        since = format_local_time(diagnosis.measured_since_ms)
        return Check("consent", f"This clone is measured since {since}.")
    if not diagnosis.clone_count:
        return Check("consent", "No clone is measured. Run `git meter on` in one.", True)
    return Check("consent", f"The ledger has {format_count(diagnosis.clone_count, 'clone')}.")


def _describe_hooks(diagnosis: Diagnosis) -> list[Check]:
    messages = list(map(describe_hook_problem, diagnosis.hook_problems))
    if diagnosis.hook_error:
        messages.append(f"A hook failed, {diagnosis.hook_error} {_REPAIR} clears this.")
    if messages:
        return [Check("hooks", message, True) for message in messages]
    if not diagnosis.ledger_state.is_usable:
        return [Check("hooks", _NEEDS_LEDGER)]
    if diagnosis.measured_since_ms is None:
        return [Check("hooks", "Not checked, because this is not a measured clone.")]
    return [Check("hooks", "No hook is missing, broken or disabled.")]


def _describe_directories(diagnosis: Diagnosis) -> list[Check]:
    if diagnosis.unreadable_directories:
        return [
            Check("clients", f"{directory.path} cannot be read. Fix its permissions.", True)
            for directory in diagnosis.unreadable_directories
        ]
    if diagnosis.unreadable_sources:
        remedy = "Repair or remove it, or upgrade gitmeter if its format is new."
        return [
            Check("clients", f"{describe_unreadable_source(source)}. {remedy}", True)
            for source in diagnosis.unreadable_sources
        ]
    locations = [f"{get_client(d.client).display_name} in {d.path}" for d in diagnosis.directories]
    if locations:
        return [Check("clients", f"Reading {', '.join(locations)}.")]
    names = ", ".join(client.display_name for client in list_clients())
    # This is normal before a client's first run.
    return [
        Check(
            "clients",
            f"No directory of {names} exists yet. If a client writes elsewhere, run "
            "`git meter on` with that client's environment.",
        )
    ]


def _describe_ledger(diagnosis: Diagnosis) -> Check:
    state, path = diagnosis.ledger_state, get_ledger_path()
    if state is LedgerState.INTACT:
        return Check("ledger", f"{path} is intact.")
    if state is LedgerState.UNUSED:
        return Check("ledger", "Nothing is stored yet.")
    has_backup = diagnosis.backup_state in (BackupState.CURRENT, BackupState.OUTDATED)
    sources = "the backup and the clients' files" if has_backup else "the clients' files"
    message = f"{path} is {state.name.lower()}. Run {_REPAIR} to restore it from {sources}."
    return Check("ledger", message, True)


def _describe_backup(diagnosis: Diagnosis) -> Check:
    made_at = format_local_time(diagnosis.backup_ms or 0)
    match diagnosis.backup_state:
        case BackupState.CURRENT:
            return Check("backup", f"Made on {made_at}.")
        case BackupState.UNNEEDED:
            return Check("backup", "There is none yet. An ingest that stores calls makes one.")
        case BackupState.MISSING:
            problem = "The ledger has calls and no backup"
        case BackupState.OUTDATED:
            problem = f"The backup of {made_at} lacks more than two days of calls"
        case BackupState.CORRUPT:
            problem = "The backup is corrupt"
    return Check("backup", f"{problem}. Run {_REPAIR} to make one.", True)


def _describe_ingest(diagnosis: Diagnosis) -> Check:
    if not diagnosis.ledger_state.is_usable:
        return Check("ingest", _NEEDS_LEDGER)
    message = "No ingest has run yet."
    if diagnosis.last_ingest_ms is not None:
        message = f"The last ingest ran on {format_local_time(diagnosis.last_ingest_ms)}."
    if diagnosis.is_ingest_overdue:
        message += " Run `git meter ingest` before a client deletes its older files."
    return Check("ingest", message, diagnosis.is_ingest_overdue)


def _describe_prices(diagnosis: Diagnosis) -> Check:
    if not diagnosis.ledger_state.is_usable:
        return Check("prices", _NEEDS_LEDGER)
    if not diagnosis.unpriced_models:
        return Check("prices", "Every stored call has a price.")
    models = format_name_list([model or "(unknown model)" for model in diagnosis.unpriced_models])
    return Check(
        "prices",
        f"Calls to {models} have no price. Upgrade gitmeter, or set dollars per million tokens "
        "with `git config meter-rate.MODEL.input 3`, and .output, .cache-read and .cache-write.",
        True,
    )
