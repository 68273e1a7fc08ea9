"""Tasks on the dask cluster that the user has opened, which may vanish at any moment."""

import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from weakref import WeakSet

lazy import dask.config
lazy import distributed
lazy from dask.utils import parse_timedelta

from discrepant.core.executor.parcel import Parcel
from discrepant.core.executor.task import in_order

_PATIENCE = "distributed.comm.timeouts.connect"  # dask's own setting, 30 seconds by default


def active_client() -> distributed.Client | None:
    if "distributed" not in sys.modules:  # without the import there can be no client
        return None
    try:
        return distributed.default_client()
    except ValueError:
        return None


def on_cluster[Outcome](
    client: distributed.Client, parcels: Iterable[Parcel[Outcome]], *, ahead: int | None = None
) -> Iterator[Outcome]:
    """Each parcel's outcome, with `ahead` later ones under way: by default, two a thread."""
    under_way: WeakSet[distributed.Future[Outcome]] = WeakSet()

    def submit(parcel: Parcel[Outcome]) -> distributed.Future[Outcome]:
        with _cluster_faults():
            future = client.submit(parcel, pure=False)
        under_way.add(future)
        return future

    try:
        for future in in_order(map(submit, parcels), ahead=ahead or 2 * max(1, _threads(client))):
            yield _outcome(client, future)
    finally:
        for future in list(under_way):
            future.release()  # unlike cancelling, this awaits no answer


def _outcome[Outcome](client: distributed.Client, future: distributed.Future[Outcome]) -> Outcome:
    """Wait for as long as there are workers. Without any, dask would wait for ever."""
    staffed = time.monotonic()
    while True:
        try:
            with _cluster_faults():
                if (error := future.exception(timeout=1)) is None:
                    return future.result(timeout=_patience())
        except TimeoutError:
            if _threads(client):
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _patience():
                raise ConnectionError(
                    f"The dask cluster has had no workers for {_patience():g} seconds."
                ) from None
        else:
            raise BrokenExecutor(error) if isinstance(error, distributed.KilledWorker) else error


def _threads(client: distributed.Client) -> int:
    try:
        with _cluster_faults():
            if client.scheduler is None:
                raise distributed.client.ClosedClientError
            return sum(client.sync(client.scheduler.ncores, callback_timeout=_patience()).values())
    except TimeoutError:
        raise ConnectionError("The dask scheduler has stopped answering.") from None


def _patience() -> float:
    return float(parse_timedelta(dask.config.get(_PATIENCE)))


@contextmanager
def _cluster_faults() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise
    except (CancelledError, OSError, distributed.client.ClosedClientError) as error:
        raise ConnectionError("The connection to the dask cluster was lost.") from error
