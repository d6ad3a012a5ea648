from railwright.cli.shared.command import WithInput, WithOutput
from railwright.cli.shared.options import DEFAULT_STATE, Current, State, Undo, Yang


class PlanCommand(WithInput, WithOutput):
    """Show what apply would write, stage by stage.

    The input must be complete: a job that it omits counts as ended.
    """

    current: Current = None
    yang: Yang = None
    undo: Undo = None
    state: State = DEFAULT_STATE
