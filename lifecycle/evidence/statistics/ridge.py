"""Takes out of each grade what can be told without it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.statistics.arrays import TINY, blocks
from lifecycle.workspace.coins import Bools, Floats, Ints

# How far a grade is expected to move. Set by judgement, and checked on the simulator.
SMALL_SPREAD = 0.045  # with one lesson, or one day
LARGE_SPREAD = 0.15  # with a category, or a model

# The solver's limits. What is left by then is far below a grade's noise.
_MOST_STEPS = 40
_TOLERANCE = 1e-5  # of the squared residual, against its first value

# By judgement: leaving a session out at most quadruples its residual.
_MOST_LEVERAGE_ODDS = 3


class Term(NamedTuple):
    """Some columns of a sparse design, as one entry for each value that is not zero."""

    session: Ints
    column: Ints
    value: Floats
    spread: float  # the standard deviation of the prior on its coefficients

    @classmethod
    def of_indicators(cls, session: Ints, column: Ints, spread: float) -> "Term":
        return cls(session, column, np.broadcast_to(1.0, len(session)), spread)

    @classmethod
    def of_factor(cls, codes: Ints, spread: float) -> "Term":
        """A factor has one level for each session."""
        return cls.of_indicators(np.arange(len(codes)), codes, spread)


class Fit(NamedTuple):
    residual: Floats  # by session; 0 where it has no grade
    first_term: Floats  # for each entry of the first term, its share of its session's prediction


class _Block(NamedTuple):
    """Some entries of one term. They are views, so the design takes no memory of its own."""

    rows: Ints
    columns: Ints
    values: Floats
    own: slice  # its term's columns, among all


@dataclass(frozen=True)
class _Design:
    """The sparse matrix X. scipy.sparse is not used, because of its import time."""

    terms: list[list[_Block]]
    graded: Bools  # the other rows count as zero
    penalty: Floats  # for each column

    def blocks(self) -> Iterator[_Block]:
        return chain.from_iterable(self.terms)

    def times(self, coefficients: Floats) -> Floats:
        product = np.zeros(len(self.graded))
        for rows, columns, values, own in self.blocks():
            np.add.at(product, rows, values * coefficients[own].take(columns))
        return product * self.graded

    def transposed_times(self, vector: Floats) -> Floats:
        """`vector` is zero where there is no grade."""
        product = np.zeros(len(self.penalty))
        for rows, columns, values, own in self.blocks():
            np.add.at(product[own], columns, values * vector.take(rows))
        return product

    def diagonal(self) -> Floats:
        """Of X'X + diag(penalty)."""
        diagonal = self.penalty.copy()
        for rows, columns, values, own in self.blocks():
            np.add.at(diagonal[own], columns, values**2 * self.graded.take(rows))
        return diagonal


def fit(grades: Floats, terms: Sequence[Term]) -> Fit:
    """Ridge regression, with each session left out of its own prediction.

    Solves (X'X + L) b = X'y for the centred grades y, where L has var(y) / spread^2 for each
    column. Leaving session i out turns its residual e into e / (1 - h), for its leverage h, so
    that no session's noise is fitted to itself.

    Assumes additive terms. The leverage uses the diagonal of X'X, which is exact when the columns
    are orthogonal, as independent coins nearly are.
    References: `scipy.sparse.linalg.cg` for the solver, and `resid_press` of
    `statsmodels.stats.outliers_influence.OLSInfluence` for the residuals.
    """
    graded = ~np.isnan(grades)
    target = np.where(graded, grades - grades[graded].mean(), 0.0)
    design = _design(terms, grades)
    diagonal = design.diagonal()
    coefficients = _conjugate_gradients(design, diagonal, target)

    def leverage_odds(block: _Block) -> Floats:
        """h / (1 - h), for each entry."""
        squares = block.values**2 * graded[block.rows]
        odds: Floats = squares / np.maximum(diagonal[block.own][block.columns] - squares, TINY)
        return odds

    session_odds = np.zeros(len(grades))
    for block in design.blocks():
        np.add.at(session_odds, block.rows, leverage_odds(block))
    fitted_residual = target - design.times(coefficients)
    residual = fitted_residual * (1 + np.minimum(session_odds, _MOST_LEVERAGE_ODDS))

    shares = []
    for block in design.terms[0]:
        fitted = block.values * coefficients[block.own][block.columns] * graded[block.rows]
        shares.append(fitted - leverage_odds(block) * fitted_residual[block.rows])
    return Fit(residual, np.concatenate(shares))


def _design(terms: Sequence[Term], grades: Floats) -> _Design:
    """The terms side by side."""
    graded = ~np.isnan(grades)
    variance = grades[graded].var() + TINY
    in_blocks = []
    penalties = []
    offset = 0
    for term in terms:
        width = int(term.column.max(initial=-1)) + 1
        in_blocks.append(list(_in_blocks(term, slice(offset, offset + width))))
        penalties.append(np.full(width, variance / term.spread**2))
        offset += width
    return _Design(in_blocks, graded, np.concatenate(penalties))


def _in_blocks(term: Term, own: slice) -> Iterator[_Block]:
    for part in blocks(len(term.session)):
        yield _Block(term.session[part], term.column[part], term.value[part], own)


def _conjugate_gradients(design: _Design, diagonal: Floats, target: Floats) -> Floats:
    """Preconditioned by the diagonal. Each step takes time linear in the entries."""
    coefficients = np.zeros(len(diagonal))
    residual = design.transposed_times(target)
    direction = residual / diagonal
    norm = residual @ direction
    good_enough = _TOLERANCE * norm
    for _ in range(_MOST_STEPS):
        if norm <= good_enough:
            break
        image = design.transposed_times(design.times(direction)) + design.penalty * direction
        step = norm / (direction @ image)
        coefficients = coefficients + step * direction
        residual = residual - step * image
        previous_norm = norm
        norm = residual @ (residual / diagonal)
        direction = residual / diagonal + norm / previous_norm * direction
    return coefficients
