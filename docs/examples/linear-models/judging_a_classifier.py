from fisher_grader.checks import Data, Mistake, Number, Value
from fisher_grader.spec import Answer, Exercise

SCORES = Data(
    {
        "chances": [0.9, 0.2, 0.65, 0.4, 0.75, 0.55, 0.1, 0.85, 0.3, 0.6, 0.45, 0.7, 0.95],
        "labels": [1, 0, 0, 1, 1, 0, 0, 1, 0, 1, 0, 0, 1],
    }
)


def counts(chances, labels):
    says_one, is_one = chances > 0.5, labels == 1
    return {
        "tp": (says_one & is_one).sum(),
        "fp": (says_one & ~is_one).sum(),
        "fn": (~says_one & is_one).sum(),
        "tn": (~says_one & ~is_one).sum(),
    }


RECALL = Mistake(
    "recall-for-precision",
    "This is the recall. Precision asks how many of the predicted ones are right.",
    lambda chances, labels: (chances[labels == 1] > 0.5).mean(),
)
PRECISION = Number(lambda chances, labels: labels[chances > 0.5].mean(), on=SCORES, mistakes=[RECALL])

exercise = Exercise(
    title="Judging a classifier",
    difficulty="easy",
    prompt="A model gives each of 13 points a chance of being a 1, and predicts 1 above a half.",
    answers=[
        Answer(
            "outcomes",
            points=1,
            ask='A dict that counts true and false positives and negatives: `"tp"`, `"fp"`, `"tn"`, `"fn"`.',
            check=Value(counts, on=SCORES),
        ),
        Answer("precision", 1, "The model's precision.", PRECISION),
    ],
)
