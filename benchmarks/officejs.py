"""Times custom functions under office.js in Chromium, beside the same calls made directly."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import print_header, print_result, rng, time_call

from akaike.worksheet import call_function

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from hosts.officejs.harness import CHROMIUM, OFFICE_JS_DIRECTORY, open_task_pane, start_browser, start_server

CELL_COUNT = 5000
TIME_CALLS = """async (calls) => {
    await new Promise((resolve) => setTimeout(resolve, 1500)); // office.js pauses between deliveries
    const start = performance.now();
    await fakeExcel.invoke(calls);
    return (performance.now() - start) / 1000;
}"""


def main():
    if not (CHROMIUM and OFFICE_JS_DIRECTORY.is_dir() and sys.platform == "linux"):
        print("\nThe Office.js add-in is timed only on Linux, with Chromium and office.js installed.")
        return
    print_header("Custom functions under office.js in Chromium, beside direct calls")
    calls = [["AIC", [[[-loglik]], [[3.0]]]] for loglik in rng.uniform(40, 60, CELL_COUNT).tolist()]
    with TemporaryDirectory() as directory, start_server(Path(directory)) as server, start_browser(server) as browser:
        pane = open_task_pane(browser.new_page(), server)
        round_trip, batch = (min(pane.evaluate(TIME_CALLS, items) for _ in range(5)) for items in (calls[:1], calls))
    scalar_calls = [(name, [cell for ((cell,),) in arguments]) for name, arguments in calls]
    direct = time_call(lambda: [call_function(*call) for call in scalar_calls], repeats=5)
    print_result("One `AIC` cell, round trip", round_trip)
    print_result(f"{CELL_COUNT:,} `AIC` cells, less one round trip", batch - round_trip, direct, 0.33)


if __name__ == "__main__":
    main()
