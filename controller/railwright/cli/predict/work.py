"""`predict`: estimates each chosen job's speed, and prints the estimates."""

import asyncio

from railwright.cli.predict import PredictCommand, output
from railwright.cli.predict.estimates import Estimator
from railwright.cli.shared.output import progress


async def run(command: PredictCommand) -> bool:
    estimator, answers = Estimator(await command.source.load_fabrics(), command), []
    with progress("Predicting", len(estimator.subjects)) as step:
        for answer in estimator.answers():
            answers.append(answer)
            step()
            await asyncio.sleep(0)  # Lets Ctrl-C interrupt.
    output.report(command, answers)
    return True
