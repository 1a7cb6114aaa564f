from fisher_grader.checks import RIGHT, Choice, Function, Prose
from fisher_grader.spec import Answer, Exercise

from ._fisher import held_out_scores
from ._fisher.samples import TWO_CLASS_EXAMPLES, two_class_cases, with_held_out
from ._fisher.symptoms import ANY_FUNCTION

LEAKY_SCORE = Choice({
    "About 50%.": "That is the honest figure. Which labels had the projection already seen?",
    "Well above 50%.": RIGHT,
    "Well below 50%.": "The projection was chosen to pull these very points apart.",
})  # fmt: skip

exercise = Exercise(
    title="Leakage",
    difficulty="medium",
    prompt="""
        Fisher's projection is fitted to the labels, so it is part of the model and belongs inside each fold
        of a cross-validation.

        Suppose that 60 points with 50 features of pure noise are split at random into two equal classes. A
        classmate fits Fisher's direction to all 60, projects them, and then cross-validates a threshold on
        the projected values.
        """,
    hints=[
        "`~held_out` selects the other rows.",
        "Try the classmate's experiment. Then move the fit inside the folds, and compare.",
    ],
    answers=[
        Answer("leaky_score", 1, "What accuracy should the classmate expect to see?", LEAKY_SCORE),
        Answer("why_leak", 1, "In words: what does that figure say about new data, and why?", Prose()),
        Answer(
            "held_out_scores",
            points=2,
            ask="""A function `(X, y, held_out)` for one honest fold of two classes, where `held_out` is a
                Boolean mask. It gives `X[held_out] @ w`, with `w` Fisher's direction of length 1, pointing
                from the class with the smaller label towards the other.""",
            check=Function(
                held_out_scores,
                lambda rng: with_held_out(two_class_cases(rng)),
                examples=with_held_out(TWO_CLASS_EXAMPLES),
                mistakes=ANY_FUNCTION,
            ),
        ),
    ],
)
