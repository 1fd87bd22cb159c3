"""The protocols on streams of numbers: `htmrs evaluate nab` and `htmrs evaluate taxi`."""

from htmrs.cli.evaluate import DataOption
from htmrs.cli.output import JsonOption, print_json, print_table, track

_CREDIT = "Data: the Numenta Anomaly Benchmark (Lavin & Ahmad 2015), MIT licence."


def nab(data: DataOption = None, json: JsonOption = False) -> None:
    """Score the anomaly detector on the Numenta Anomaly Benchmark."""
    from htmrs.evaluation import nab

    corpus = nab.load(data)
    results = {
        name: nab.evaluate(corpus, detector(corpus.streams))
        for name, detector in track(nab.DETECTORS.items(), "Scoring")
    }
    if json:
        return print_json({"streams": len(corpus.streams), "scores": results})
    rows = ([name, *(f"{score:.1f}" for score in row.values())] for name, row in results.items())
    print_table(["detector", *corpus.profiles], rows)
    return print(f"\n{_CREDIT}")


def taxi(data: DataOption = None, json: JsonOption = False) -> None:
    """Forecast New York's taxi passengers five half-hours ahead, learning online."""
    from htmrs.evaluation import taxi

    series = taxi.load(data)
    errors = {
        name: taxi.error(forecaster(series), series.values)
        for name, forecaster in track(taxi.FORECASTERS.items(), "Forecasting")
    }
    if json:
        return print_json({"steps_ahead": taxi.HORIZON, "error_percent": errors})
    print_table(["forecaster", "error %"], ([n, f"{e:.2f}"] for n, e in errors.items()))
    return print(f"\n{_CREDIT}")
