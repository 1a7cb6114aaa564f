"""Mark a written derivation: is each relation true, and do short steps lead from the givens to the goal?

`reading` cuts a cell into chains of relations. `steps` judges each one, with the student's `names` and under
their `assumptions`. `laws` says what a step needs, and `justification` what it follows from and whether it is
short. `goals` says what is left to do, for a relation or an optimum, and `marking` gives the mark.
"""
