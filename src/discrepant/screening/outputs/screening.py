"""One screening of several outputs, from their questions to its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from discrepant.core.arrays import Floats
from discrepant.core.errors import InputError, listing
from discrepant.core.notes import Notes
from discrepant.io.tables import TableSource
from discrepant.screening.analysis import chances_of, effort_for, exact_solution, prior_for
from discrepant.screening.budget import budget
from discrepant.screening.data.censoring import CensoringLimits
from discrepant.screening.frugal import within_calls
from discrepant.screening.inference.landscape import Landscape, resurvey, survey
from discrepant.screening.inference.least_squares import Optima, misfit_to
from discrepant.screening.inference.solution import Report, Solution, solution_on
from discrepant.screening.mending import with_repairs
from discrepant.screening.model.problem import ScreeningProblem
from discrepant.screening.outputs.coupling import Message, Messages
from discrepant.screening.outputs.pooling import PooledFit, fit_pooled
from discrepant.screening.posing.field_data import FieldData, field_data
from discrepant.screening.posing.pose import Posed, pose
from discrepant.screening.posing.question import Question
from discrepant.screening.posing.request import Options, Request, described
from discrepant.screening.results.findings import findings
from discrepant.screening.results.joint import JointScreenResult
from discrepant.screening.results.result import ScreenResult
from discrepant.screening.simulator.runs import note_extrapolation

_RESEARCHES = 2
_FELT = 0.1  # standard deviations of the noise, on all rows together
_CONFLICT = 0.1  # the chance that all are right, over what it would be were they independent


@dataclass(frozen=True)
class _Output:
    request: Request
    options: Options
    notes: Notes
    data: FieldData


def screen_outputs(
    table: TableSource,
    questions: Mapping[str, Question],
    options: Mapping[str, Options],
    *,
    notes: Notes,
    rng: np.random.Generator,
    workers: int | None,
    report: Report,
) -> JointScreenResult:
    first, common = next(iter(questions.values())), next(iter(options.values()))
    barred = {"by": first.by, "repair": first.repair, common.method: common.method != "exact"}
    if given := [name for name, value in barred.items() if value]:
        raise InputError(f"{given[0]} is for one output at a time, and {len(questions)} are named.")
    own = {name: Notes() for name in questions}
    asked = {name: q.put_to(table, own[name], serial_noise=True) for name, q in questions.items()}
    requests = [request for _, request in asked.values()]
    with budget(requests[0], common, notes, workers, report) as (calls, report):
        outputs, failed = {}, {}
        for name, (frame, request) in asked.items():
            try:
                data = field_data(frame, request, own[name], ranked=True, calls=calls)
                if len(np.unique(data.observed)) <= 2:
                    raise InputError("It is constant, or takes only two values.")
                note_extrapolation(data.simulator, own[name])
                outputs[name] = _Output(request, options[name], own[name], data)
            except InputError as error:
                failed[name] = str(error)
                notes.add(f"The output {name} could not be screened. {error}")
        if not outputs:
            name, cause = next(iter(failed.items()))
            raise InputError(f"No output could be screened. For {name}: {cause}")
        _refuse_unused(requests)
        if calls is not None and calls.gives_one_array:
            raise InputError(
                f"For several outputs the model must return a mapping, with {listing(questions)}."
            )
        found, lead, conflict = _together(list(outputs.values()), notes, rng, workers, report)
    made = None if calls is None else calls.made
    results = {name: replace(each, calls=made) for name, each in zip(outputs, found, strict=True)}
    return JointScreenResult(
        notes=(*notes, *_pooled_notes(results)),
        seed=common.seed,
        settings=_settings([described(each.request, each.options) for each in outputs.values()]),
        results=results,
        failed=failed,
        lead=list(results)[lead],
        conflict=conflict,
    )


def _together(
    outputs: list[_Output],
    notes: Notes,
    rng: np.random.Generator,
    workers: int | None,
    report: Report,
) -> tuple[list[ScreenResult], int, bool]:
    """The results, which of them speaks for the parameters, and whether the outputs conflict."""
    limits = [each.options.censored or CensoringLimits() for each in outputs]
    marks = [ends.marks(each.data.observed) for ends, each in zip(limits, outputs, strict=True)]
    pooled = fit_pooled([each.data for each in outputs], marks, rng)
    posed = [
        _posed(each, pooled, others, rng)
        for each, others in zip(outputs, pooled.distrusting, strict=True)
    ]
    infer = partial(_solved, outputs, posed, pooled, rng, report)
    solutions = within_calls(infer, posed, notes, rng)
    lead = _lead([each.landscape for each in solutions])
    best = solutions[lead].landscape.modes[0].state.scores
    results = []
    for each, own, solution in zip(outputs, posed, solutions, strict=True):
        own = own._replace(optima=Optima(best, best[0]))
        asked = each.data, each.request, each.options
        results.append(
            findings(
                *asked,
                own,
                solution,
                notes=each.notes,
                rng=rng,
                workers=workers,
                leads=solution is solutions[lead],
            )
        )
    conflict, shared = _conflict(solutions, lead), results[lead]
    results = [replace(each, parameters=shared.parameters, modes=shared.modes) for each in results]
    mended = [
        _own_parameters(with_repairs(result, each.data, each.request, own.problem.censored, rng))
        for result, each, own in zip(results, outputs, posed, strict=True)
    ]
    return mended, lead, conflict


def _posed(output: _Output, pooled: PooledFit, others: Floats, rng: np.random.Generator) -> Posed:
    """An offset may be as large as the miss at the scores that the `others` would choose."""
    posed = pose(output.data, output.request, output.options, output.notes, rng, pooled.optima)
    problem = posed.problem
    misses = misfit_to(problem.observed, problem.censored)(problem.simulator(others[None]))
    size = max(problem.offset_size, 1.0, np.sqrt(np.mean(misses**2)) / problem.scale)
    return posed._replace(problem=replace(problem, offset_size=float(size)))


def _solved(
    outputs: list[_Output],
    posed: list[Posed],
    pooled: PooledFit,
    rng: np.random.Generator,
    report: Report,
    problems: Sequence[ScreeningProblem],
    *,
    brief: bool,
) -> list[Solution]:
    """Each output is searched alone, then in the light of the others, and at last sampled.

    A message keeps the modes of every search. So where two outputs disagree, it holds both the
    account in which the one gives way and that in which the other does.
    """
    searches = []
    for each, own, problem in zip(outputs, posed, problems, strict=True):
        prior = prior_for(problem, own, chances_of(each.data, each.request, each.options))
        searches.append([survey(problem, prior, pooled.optima, rng)])
    for _ in range(_RESEARCHES if pooled.distrusting.size and len(outputs) > 1 else 0):
        messages = [Message(landscapes) for landscapes in searches]
        for index, landscapes in enumerate(searches):
            others = Messages(messages[:index] + messages[index + 1 :])
            far = pooled.distrusting[index]
            landscapes.append(resurvey(landscapes, others, pooled.optima, far, rng))

    lead = _lead([landscapes[-1] for landscapes in searches])

    def solution(index: int, landscape: Landscape) -> Solution:
        if posed[index].fits_exactly:
            return exact_solution(landscape, rng)
        effort = effort_for(outputs[index].options, outputs[index].data, brief=brief)
        if index != lead:
            effort = replace(effort, ignored=_unfelt(landscape))
        return solution_on(landscape, effort, rng, lambda done: report((index + done) / len(posed)))

    return [solution(index, landscapes[-1]) for index, landscapes in enumerate(searches)]


def _lead(landscapes: list[Landscape]) -> int:
    """An output's own unknowns are sampled, not summed, so the most flawed is the best judge."""

    def chance_of_no_flaw(landscape: Landscape) -> float:
        on = np.array([mode.on for mode in landscape.modes])
        return float(landscape.probabilities @ (landscape.posterior.offset_sizes(on) == 0))

    return int(np.argmin([chance_of_no_flaw(each) for each in landscapes]))


def _unfelt(landscape: Landscape) -> tuple[int, ...]:
    """The parameters whose uncertainty hardly moves this output. They are left to the lead."""
    best = landscape.modes[0]
    sds = np.linalg.norm(np.linalg.inv(best.parameter_root), axis=1)
    slopes = best.tangent.slopes / landscape.posterior.problem.scale
    white = landscape.posterior.factors(best.state).whiten(slopes)[0]
    return tuple(np.flatnonzero(sds * np.linalg.norm(white, axis=1) < _FELT).tolist())


def _is_right(solution: Solution) -> Floats:
    return (solution.landscape.posterior.offset_sizes(solution.sample.draws.on) == 0) * 1.0


def _conflict(solutions: list[Solution], lead: int) -> bool:
    """Whether any one output may be right, but hardly all of them at once."""
    posterior, states = solutions[lead].landscape.posterior, solutions[lead].sample.states
    right = states.scores[posterior.offset_sizes(states.on) == 0][:32]
    if posterior.problem.others is None or not len(right):
        return False
    apart = np.prod([_is_right(each).mean() for each in solutions if each is not solutions[lead]])
    return bool(posterior.problem.others.chance_of_no_flaw(right).mean() < _CONFLICT * apart)


def _refuse_unused(requests: list[Request]) -> None:
    """A function checks its own arguments. A formula need take only some of the parameters."""
    if requests[0].model.elementwise:
        taken = dict.fromkeys(name for each in requests for name in each.model.names)
        if unused := [name for name in requests[0].parameters.names if name not in taken]:
            raise InputError(
                f"No output's model has a parameter {unused[0]!r}. They take {listing(taken)}."
            )


def _own_parameters(result: ScreenResult) -> ScreenResult:
    """A mended formula is screened alone, so it must not bring other outputs' parameters."""
    if result.simulator is None or not result.simulator.elementwise:
        return result
    foreign = result.state["best_fit"].keys() - set(result.simulator.names)

    def own[T](given: Mapping[str, T]) -> dict[str, T]:
        return {name: value for name, value in given.items() if name not in foreign}

    repairs = (
        replace(r, parameters=own(r.parameters), values=own(r.values)) for r in result.repairs
    )
    return replace(result, repairs=tuple(repairs))


def _settings(each: list[dict[str, str]]) -> dict[str, str]:
    values = {name: [own.get(name, "none") for own in each] for own in each for name in own}
    return {name: v[0] if len(set(v)) == 1 else "; ".join(v) for name, v in values.items()}


def _pooled_notes(results: Mapping[str, ScreenResult]) -> list[str]:
    where: dict[str, list[str]] = {}
    for name, result in results.items():
        for note in result.notes:
            where.setdefault(note, []).append(name)
    return [
        note if len(names) == len(results) else f"For {listing(names)}: {note}"
        for note, names in where.items()
    ]
