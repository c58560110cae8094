"""Build the design, with the pilot fits that give robust weights and choose products."""

from dataclasses import dataclass, field, replace

import numpy as np

from lasso_cli.array_types import Floats, Mask
from lasso_cli.preprocessing.builder import DesignBuilder
from lasso_cli.preprocessing.design import Design
from lasso_cli.preprocessing.inputs import FittedInputs, fit_inputs
from lasso_cli.selection.penalties import compute_default_factors
from lasso_cli.selection.pilot import PilotSample, fit_pilot
from lasso_cli.selection.training_set import TrainingSet
from lasso_cli.selection.weighting import MIN_OUTLIER_RATIO, RobustWeighting
from lasso_cli.solver.moments import Summary
from lasso_cli.workflows.preparation import PreparedData
lazy from lasso_cli.preprocessing.expansion import expand_design
lazy from lasso_cli.selection.screening import screen_products

MAX_SUSPECT_SHARE = 0.1  # where more sales are of new houses, a pilot without them is no judge


@dataclass(frozen=True, eq=False)
class TrainingDesign:
    design: Design
    inputs: FittedInputs
    weighting: RobustWeighting | None = None
    # By test fold, and None for all the rows: the products that screening did not choose.
    unscreened: dict[int | None, Mask] = field(default_factory=dict)
    screening_sd: float | None = None  # of the residuals without products

    def compute_penalty_factors(self, summary: Summary) -> Floats | None:
        spec = self.inputs.spec
        is_automatic = spec.is_robust or spec.is_expanded
        return compute_default_factors(self.design, summary) if is_automatic else None


def fit_design(prepared: PreparedData, data: TrainingSet, uses_huber_loss: bool) -> TrainingDesign:
    """Each pilot's design is the start of the next one, as `RobustWeighting` requires."""
    spec = prepared.design_spec
    inputs = fit_inputs(spec, prepared.statistics)
    builder = DesignBuilder(inputs)

    def build_design() -> Design:
        return builder.build_design(prepared.reader.date_columns, prepared.units)

    is_weighted = spec.is_robust or uses_huber_loss
    if not (is_weighted or spec.is_expanded):
        return TrainingDesign(build_design(), inputs)
    sample = PilotSample(
        inputs.shuffled_sample, prepared.reader.is_logged, spec.is_robust or spec.is_expanded
    )
    weighting = fit_pilot(
        sample, build_design(), _create_weighting(prepared, sample, uses_huber_loss)
    )
    if not spec.is_expanded:
        return TrainingDesign(build_design(), inputs, replace(weighting, excludes_suspects=False))

    base_columns = expand_design(builder)
    folds = data.assign_sample_folds()[inputs.shuffle_order]
    splits, main_effects = data.splitter.list_splits(), build_design()
    screening = screen_products(
        sample, main_effects, base_columns, folds, splits, weighting, prepared.statistics.row_count
    )
    builder.add_features(screening.products)
    is_main_effect = np.ones(len(main_effects.features), bool)
    unscreened = {
        fold: ~np.append(is_main_effect, chosen) for fold, chosen in screening.is_chosen.items()
    }
    for split in splits:  # one that the sample has no rows for gets no products
        unscreened.setdefault(
            split.test_fold,
            np.append(~is_main_effect, [True] * len(screening.products)).astype(bool),
        )
    weighting = replace(screening.weighting, excludes_suspects=False)
    return TrainingDesign(
        build_design(),
        inputs,
        weighting if is_weighted else None,
        unscreened,
        weighting.residual_sd,
    )


def _create_weighting(
    prepared: PreparedData, sample: PilotSample, uses_huber_loss: bool
) -> RobustWeighting:
    is_robust, min_cutoff = prepared.design_spec.is_robust, float(np.log(MIN_OUTLIER_RATIO))
    if not sample.is_logged:
        min_cutoff *= float(np.median(np.abs(sample.response)))
    suspect = prepared.build_presale_condition() if is_robust else None
    weighting = RobustWeighting(uses_huber_loss, is_robust, min_cutoff, suspect)
    is_rare = weighting.find_suspects(sample.sales).mean() <= MAX_SUSPECT_SHARE
    return weighting if is_rare else replace(weighting, suspect=None)
