"""Right functions by many methods. They run after `students.CODE`, and may use its helpers."""

_CENTRED_MEANS = "np.array([P.mean(axis=0) for P in split(X, y)]) - X.mean(axis=0)"

SOUND = [
    ("between_rank", "between_rank = lambda X, y: rank(between(X, y))"),
    ("between_rank", "between_rank = lambda X, y: np.linalg.matrix_rank(between(X, y))"),
    ("between_rank", f"between_rank = lambda X, y: np.linalg.matrix_rank({_CENTRED_MEANS})"),
    ("between_rank", "between_rank = lambda X, y: sum(np.linalg.eigvalsh(between(X, y)) > 1e-10)"),
    (
        "between_rank",
        "def between_rank(X, y):\n"
        "    Z = X - X.mean(axis=0)\n"
        "    return np.linalg.matrix_rank(Z.T @ Z - within(X, y))",
    ),
    ("scatter_matrices", "scatter_matrices = lambda X, y: {'S_B': between(X, y), 'S_W': within(X, y)}"),
    ("scatter_matrices", "scatter_matrices = lambda X, y: [f(np.float32(X), y) for f in (within, between)]"),
    ("scatter_matrices", "scatter_matrices = lambda X, y: np.round([within(X, y), between(X, y)], 10)"),
    ("fisher_direction", "fisher_direction = leading"),
    ("fisher_direction", "fisher_direction = lambda X, y: np.matrix(-closed_form(np.float32(X), y)).T"),
    ("fisher_direction", "fisher_direction = lambda X, y: leading(X, y).round(4)"),
    (
        "fisher_direction",
        "def fisher_direction(X, y):\n"
        "    return np.linalg.solve(within(X, y) + 1e-6 * np.eye(X.shape[1]), gap(X, y))",
    ),
    ("discriminant_directions", "discriminant_directions = discriminants"),
    (
        "discriminant_directions",
        "def discriminant_directions(X, y):\n"
        "    X = np.float32(X)\n"
        "    return solve(np.float32(within(X, y)), np.float32(between(X, y)), len(set(y)) - 1)",
    ),
    (
        "discriminant_directions",
        "def discriminant_directions(X, y):\n"
        "    values, W = np.linalg.eig(np.linalg.solve(within(X, y), between(X, y)))\n"
        "    keep = [at for at in np.argsort(-abs(values)) if abs(values[at]) > 1e-8]\n"
        "    return values[keep], W[:, keep].squeeze()",
    ),
]
