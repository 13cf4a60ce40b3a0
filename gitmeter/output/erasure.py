"""The output of `forget`."""

from gitmeter.core.escaping import escape_control_characters
from gitmeter.core.paths import get_data_directory
from gitmeter.operations.erasure_plan import ErasurePlan, ErasureTarget
from gitmeter.operations.forget import ErasureResult
from gitmeter.output.formatting import format_count
from gitmeter.output.hook_problems import describe_hook_problem


def describe_erasure(plan: ErasurePlan, is_executed: bool) -> list[str]:
    """Return what `plan` erased or, unless `is_executed`, what it would erase."""
    verb = "Erased" if is_executed else "Would erase"
    lines = [f"{verb} {_describe_target(target)}." for target in plan.targets]
    if plan.invoice_numbers:
        lines.append(f"{verb} these invoices: {', '.join(plan.invoice_numbers)}.")
    if plan.erases_ledger:
        lines.append(f"{verb} the ledger and the key in {get_data_directory()}.")
    lines += [f"Still stored: {path}" for path in plan.remaining_paths]
    if not is_executed:
        lines.append("Nothing was changed; add --yes to erase.")
    return lines


def list_erasure_notices(result: ErasureResult) -> list[str]:
    notices = list(map(describe_hook_problem, result.hook_problems))
    if result.statements.has_tombstone:
        notices.append(
            "Run `git meter sync` to remove the erased rows from your pushed statement and from "
            "team reports; other pushed copies cannot be recalled."
        )
    notices += [
        f"If you pushed {ref}, it still has the erased rows. "
        f"Remove it from any clone with `git push origin --delete {ref}`."
        for ref in result.statements.unreachable_refs
    ]
    return notices


def build_erasure_document(plan: ErasurePlan, is_executed: bool) -> dict[str, object]:
    # A path that is not UTF-8 contains surrogates, which must be escaped before JSON encoding.
    return {
        "erased": is_executed,
        "clones": [
            {"path": escape_control_characters(target.path), "calls": target.call_count}
            for target in plan.targets
        ],
        "remaining": list(map(escape_control_characters, plan.remaining_paths)),
        "ledger": plan.erases_ledger,
        "invoices": plan.invoice_numbers,
    }


def _describe_target(target: ErasureTarget) -> str:
    items = [
        format_count(target.call_count, "call"),
        format_count(target.declaration_count, "declaration"),
    ]
    if target.repository:
        items.append("its git keys and hooks")
    return f"{target.path}: {', '.join(items)}"
