"""Runs an instrument, on this machine or on Ray, or says what running it would take."""

from dataclasses import replace

from validlens.errors import InstrumentError
from validlens.instruments.base import Instrument
from validlens.instruments.cuts import cut, cut_scales, points_by_indicator
from validlens.instruments.function import Function
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.ray_workers import observe_on_ray
from validlens.instruments.runtime import Runtime
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observations


def observe(instrument: Instrument, items: ItemTable, plan: Operationalization, runtime: Runtime) -> Observations:
    """Return an instrument's answers. Models and functions run on the runtime's Ray cluster, if it has one."""
    if instrument.cut_at is not None:  # Points that do not fit the scale are refused before any model runs.
        points_by_indicator(instrument.name, instrument.cut_at, cut_scales(plan, instrument.scale))
    if runtime.ray and len(items) and (instrument.runs_model or isinstance(instrument, Function)):
        observations = observe_on_ray(runtime.ray, instrument, items, plan, runtime)
    else:
        observations = instrument.observe(items, plan, runtime)
    rows = observations.frame
    if instrument.runs_model and len(rows) and (rows["missing"] == "error").all():
        raise InstrumentError(f"{instrument.name!r} failed on every item. The first failure: {rows['note'].iloc[0]}")
    return cut(observations, instrument.cut_at, plan, instrument.scale)


def rehearse(name: str, instrument: Instrument, items: ItemTable, plan: Operationalization, runtime: Runtime) -> None:
    """Tell `runtime.dry_run`, if there is one, of the calls that an instrument would make under a name."""
    if tell := runtime.dry_run:
        instrument.rehearse(items, plan, replace(runtime, dry_run=lambda work: tell(replace(work, task=name))))
