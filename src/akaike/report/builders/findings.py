"""The sentences that state a comparison's result and how its columns were read."""

from akaike.core.ranking import Ranking
from akaike.formatting import format_list, format_names, format_percent, format_ratio, quote_text
from akaike.pipeline.comparison import Comparison

_CAVEAT_SENTENCES = {
    "partial-table": " The table is only part of a longer one.",
    "poor-fit": " Even the leader fits the data badly.",
}


def describe_finding(comparison: Comparison) -> str:
    excluded = comparison.excluded
    suffix = f" {format_names(model.name for model in excluded)} could not be scored." if excluded else ""
    suffix += "".join(_CAVEAT_SENTENCES.get(caveat.code, "") for caveat in comparison.caveats)
    leader, distinct = comparison.leader, comparison.distinct
    if leader.limit:
        suffix = f" Here {quote_text(leader.name)} is in effect the {leader.limit.description}.{suffix}"
    if len(distinct.models) == 1 < len(comparison.models):
        return f"Every fit is the same model as {quote_text(leader.name)}, so there is no rival to it.{suffix}"
    return _describe_leader(comparison) + suffix


def _describe_leader(ranking: Ranking) -> str:
    """Counts and weights are those of the table. A fit that collapses to the leader's distribution is no rival."""
    leader, models = ranking.leader, ranking.models
    if len(models) == 1:
        return f"{quote_text(leader.name)} is the only model with a score, so there is nothing to compare it with."
    lowest = f"the lowest {ranking.criterion} of the {len(models):,} models"
    weight = format_percent(leader.weight)
    close_indices = {model.input_index for model in ranking.close_rivals}
    close_rivals = [model for model in models if model.input_index in close_indices]
    if tied_names := [model.name for model in close_rivals if model.rank == 1]:
        return f"{format_names([leader.name, *tied_names])} tie for {lowest}, each with {weight} of the weight."
    clause, runner_up = f"{quote_text(leader.name)} has {lowest} and {weight} of the weight", ranking.distinct.models[1]
    twins = (
        [
            model
            for model in models[1:]
            if model.fit and leader.fit and model.fit.distribution == leader.fit.distribution
        ]
        if ranking.distinct is not ranking
        else []
    )
    if close_rivals:
        names = format_list((f"{quote_text(model.name)} ({format_percent(model.weight)})" for model in close_rivals), 2)
        sentence = f"{clause}, but {names} {'is' if len(close_rivals) == 1 else 'are'} close behind."
    else:
        rival = "the best different model" if twins else "the runner-up"
        sentence = (
            f"{clause}: {format_ratio(runner_up.evidence_ratio)} the support of {rival}, {quote_text(runner_up.name)}."
        )
    if twins:
        total = format_percent(sum(model.weight for model in (leader, *twins)))
        verb = "is" if len(twins) == 1 else "are"
        names = format_names(model.name for model in twins)
        sentence += f" {names} {verb} the same model as the leader here; together they have {total}."
    return sentence


def describe_columns(comparison: Comparison) -> list[str]:
    """One sentence for the role of each used column, and one for all the unused columns."""
    sentences = [
        f"{quote_text(column.heading) if column.heading else 'No heading'} ({column.cell}): {column.read_as}."
        for column in comparison.columns
        if column.read_as != "not used"
    ]
    unused_headings = [column.heading for column in comparison.columns if column.read_as == "not used"]
    return sentences + ([f"Not used: {format_names(unused_headings)}."] if unused_headings else [])
