import click

from relay import config
from relay.cli import here, output
from relay.errors import RelayError
from relay.handovers import forgetting
from relay.memory import run_logs
from relay.session import runs
from relay.text import count


@click.command()
@click.option(
    "--keep", type=click.IntRange(1), metavar="N", help="How many to keep. 30 unless memory.keep is set."
)
@output.json_option
def prune(keep: int | None, as_json: bool) -> None:
    """Remove each workstream's older handovers in this project.

    Decisions and dead ends are carried forward, so none is lost. A teammate's handovers are left alone.

    \b
    Example:
      relay prune --keep 10
    """
    here.refuse_inside_agent("delete handovers")
    project = here.project()
    keep = keep or config.load(project).memory_keep
    pruned = forgetting.prune(project, keep)
    if as_json:
        output.print_json({"keep": keep, "removed": pruned})
    elif pruned:
        output.table([(name, f"{count(number, 'handover')} removed") for name, number in pruned.items()])
    else:
        output.say(f"Nothing to prune: no workstream has more than {count(keep, 'handover')} of yours.")


@click.command()
@click.argument("target", metavar="NAME|ID", shell_complete=here.workstream_names)
@output.json_option
def forget(target: str, as_json: bool) -> None:
    """Remove a workstream, handover, decision, note or autosave for good.

    Its text leaves the store, the Markdown copies and later handovers, and sync cannot bring it back.

    \b
    Examples:
      relay forget fix-login
      relay forget 3fa9c1d2
    """
    here.refuse_inside_agent("delete memory")
    project = here.project()
    if not output.confirm(f"Forget {forgetting.describe(project, target)} for good?"):
        raise RelayError("Nothing was forgotten.")
    gone = forgetting.forget(project, target)
    left = [
        *runs.forget(project, gone.name if gone.whole_workstream else None, gone.run_ids),
        *gone.out_of_reach,
    ]
    run_logs.remove(project, gone.run_ids)  # those of this machine's other clones
    if as_json:
        output.print_json({"forgotten": gone.description, "out_of_reach": left})
    else:
        output.say(f"Forgot {gone.description}.")
        output.say(f"Copies may remain in: {'; '.join(left)}.", dim=True)
