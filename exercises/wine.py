from pathlib import Path

import numpy as np

from fisher_grader.checks import Array, Data, Number
from fisher_grader.spec import Answer, Exercise

from ._fisher import discriminant_values, pca_separation, standardised
from ._fisher.samples import spectrum
from ._fisher.symptoms import ANY_ANSWER, EIGENVALUES, UNRELATED_LABELS

table = np.loadtxt(Path(__file__).with_name("wine.csv"), delimiter=",", skiprows=1)
WINE = Data(
    {"X_wine": table[:, 1:], "y_wine": table[:, 0].astype(int)},
    loader="""
        wine_table = np.loadtxt("wine.csv", delimiter=",", skiprows=1)
        X_wine, y_wine = wine_table[:, 1:], wine_table[:, 0].astype(int)
        """,
)

exercise = Exercise(
    title="Wine: discriminants beside PCA",
    difficulty="medium",
    prompt=r"""
        `wine.csv` has 13 chemical measurements of 178 wines from three cultivars, labelled 1, 2 and 3
        (Aeberhard and Forina, UCI Machine Learning Repository, CC BY 4.0). Standardise each feature to mean 0
        and variance 1. The scatters $S_W$ and $S_B$ are sums, and $S_B$ weights each class by its size.

        Two axes, the columns of $W$, separate the classes by
        $\operatorname{tr}((W^\top S_W W)^{-1} W^\top S_B W)$. For the discriminants that is the sum of
        their eigenvalues. How close does PCA come?
        """,
    files=["wine.csv", "wine-credit.txt"],
    hints=[
        "Three classes leave only two eigenvalues that are more than rounding noise.",
        "The principal components are the eigenvectors of the covariance of all the standardised points.",
    ],
    answers=[
        Answer(
            "wine_eigenvalues",
            points=2,
            ask=r"The two non-zero eigenvalues of $S_B w = \lambda S_W w$, in descending order.",
            check=Array(
                lambda X, y: discriminant_values(standardised(X), y),
                on=WINE,
                mistakes=[*EIGENVALUES, UNRELATED_LABELS, *ANY_ANSWER],
                figure=spectrum,
            ),
        ),
        Answer(
            "wine_pca_separation",
            points=1,
            ask="The separation when $W$ holds the first two principal components.",
            check=Number(lambda X, y: pca_separation(standardised(X), y), on=WINE, mistakes=ANY_ANSWER),
        ),
    ],
)
