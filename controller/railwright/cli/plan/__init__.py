from railwright.cli.shared.command import WithInput, WithOutput, WithState
from railwright.cli.shared.options import Current, Undo, Yang


class PlanCommand(WithState, WithInput, WithOutput):
    """Show what apply would write, stage by stage.

    The input must be complete: a job that it omits counts as ended.
    """

    current: Current = None
    yang: Yang = None
    undo: Undo = None
