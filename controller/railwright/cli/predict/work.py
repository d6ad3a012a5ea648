"""`predict`: estimates each chosen job's speed, and prints the estimates."""

import asyncio

from railwright.cli.predict import PredictCommand, output
from railwright.cli.predict.estimates import Estimator
from railwright.cli.shared.output import progress


async def run(command: PredictCommand) -> bool:
    estimator, estimates = Estimator(await command.source.load_fabrics(), command), []
    with progress("Predicting", len(estimator.jobs)) as step:
        for estimate in estimator.estimates():
            estimates.append(estimate)
            step()
            await asyncio.sleep(0)  # Lets Ctrl-C interrupt.
    output.report(command, estimates)
    return True
