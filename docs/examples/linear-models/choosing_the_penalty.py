from pathlib import Path

import numpy as np
import pandas as pd

from fisher_grader.checks import Data, Number, Plot, Prose, Table
from fisher_grader.spec import Answer, Exercise

from ._ridge import ridge

readings = np.loadtxt(Path(__file__).with_name("readings.csv"), delimiter=",", skiprows=1)
powers = np.vander(readings[:, 0], 10, increasing=True)
READINGS = Data(
    {
        "X_train": powers[:15],
        "y_train": readings[:15, 1],
        "X_held": powers[15:],
        "y_held": readings[15:, 1],
        "penalties": [0.00001, 0.001, 0.1, 10],
    },
    loader="""
        import matplotlib.pyplot as plt
        import pandas as pd

        readings = np.loadtxt("readings.csv", delimiter=",", skiprows=1)
        powers = np.vander(readings[:, 0], 10, increasing=True)
        X_train, y_train = powers[:15], readings[:15, 1]
        X_held, y_held = powers[15:], readings[15:, 1]
        penalties = [0.00001, 0.001, 0.1, 10]
        """,
)


def errors(X_train, y_train, X_held, y_held, penalties):
    fits = [ridge(X_train, y_train, penalty) for penalty in penalties]
    columns = {
        "train": [np.mean((y_train - X_train @ w) ** 2) for w in fits],
        "held": [np.mean((y_held - X_held @ w) ** 2) for w in fits],
    }
    return pd.DataFrame(columns, index=penalties)


exercise = Exercise(
    title="Choosing the penalty",
    difficulty="medium",
    prompt="""
        `readings.csv` holds 40 made-up readings of a noisy curve. The cell below takes the powers of $x$
        up to the ninth as features, and holds out all but the first 15 readings.
        Fit ridge regression to the training readings with each of the four penalties.
        """,
    files=["readings.csv"],
    hints=["Fit once for each penalty, and use that one fit for both errors."],
    answers=[
        Answer(
            "errors",
            points=2,
            ask="A DataFrame of mean squared errors, indexed by penalty, with columns `train` and `held`.",
            check=Table(errors, on=READINGS),
        ),
        Answer(
            "best_penalty",
            points=1,
            ask="The penalty that you would choose.",
            check=Number(lambda *data: errors(*data)["held"].idxmin(), on=READINGS),
        ),
        Answer("error_plot", 2, "A plot of both errors against the penalty, with labelled axes.", Plot()),
        Answer("why_held_out", 1, "Why can the training error not choose the penalty?", Prose()),
    ],
)
