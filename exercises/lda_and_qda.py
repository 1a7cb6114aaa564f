from fisher_grader.checks import RIGHT, Choice, Data, Function, Number
from fisher_grader.spec import Answer, Exercise

from ._fisher import covariance_entries, lda_weight
from ._fisher.samples import TWO_CLASS_EXAMPLES, two_class_cases
from ._fisher.symptoms import ANY_FUNCTION

SIZES = Data({"n_features": 13, "n_classes": 3}, lambda rng: (rng.randint(12, 31), rng.randint(3, 6)))
BOUNDARY = Choice({
    "The priors no longer cancel.": "The priors add a constant, whatever the covariances are.",
    "The determinants differ.": "They do, but they add only a constant. Which term depends on x?",
    r"The terms $x^\top \Sigma_k^{-1} x$ no longer cancel.": RIGHT,
    "The means differ.": "They differ in LDA too, and its boundary is flat.",
})  # fmt: skip

exercise = Exercise(
    title="The link to LDA and QDA",
    difficulty="medium",
    prompt=r"""
        Suppose that each class is Gaussian. Linear discriminant analysis (LDA) gives them all one covariance
        $\Sigma$, estimated as $S_W / n$: the within-class scatter over the number of points. For two classes,
        $\log P(1 \mid x) - \log P(0 \mid x)$ is then $w^\top x + b$, with $w$ along Fisher's direction.
        Quadratic discriminant analysis (QDA) gives each class its own $\Sigma_k$.

        To count parameters, take ${{n_features}}$ features and ${{n_classes}}$ classes.
        """,
    hints=[
        "Write out the logarithm of each Gaussian density, subtract, and collect the terms in $x$.",
        "A covariance matrix is symmetric. How many of its entries can be chosen freely?",
    ],
    answers=[
        Answer(
            "lda_weight",
            points=2,
            ask="A function `(X, y)` that gives this $w$, at its true length. Class 1 has the larger label.",
            check=Function(lda_weight, two_class_cases, examples=TWO_CLASS_EXAMPLES, mistakes=ANY_FUNCTION),
        ),
        Answer(
            "lda_parameters",
            points=1,
            ask="How many free covariance parameters does LDA have?",
            check=Number(lambda p, K: covariance_entries(p), on=SIZES),
        ),
        Answer(
            "qda_parameters", 1, "How many has QDA?", Number(lambda p, K: K * covariance_entries(p), SIZES)
        ),
        Answer("qda_boundary", 1, "Why is QDA's boundary curved?", BOUNDARY),
    ],
)
