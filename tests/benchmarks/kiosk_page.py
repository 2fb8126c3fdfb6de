"""What the page costs the service: python tests/benchmarks/kiosk_page.py. Linux only."""

import statistics
import sys
import tempfile
import time
from multiprocessing import Event, Process
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import psutil

from pibayes.commands.demo.signal import simulate_fall
from support.kiosk import Kiosk, running_kiosk

DURATION_S = 10
FALLS = 15
LOADS = {"no browser": (0, 0), "one, 4 polls a second": (1, 0.25), "eight, flat out": (8, 0)}


def poll(port, pause_s, is_done):
    page = Kiosk(Path(), port, None)
    while not is_done.wait(pause_s):
        assert page.get("/api/state").status == 200


def fall_delay_ms(page, number):
    """From the first byte of 15 s of signal, sent in one burst, until the alert is open."""
    signal = simulate_fall(seed=number, start_s=120 * number).to_csv(header=False)
    began_s = time.perf_counter()
    page.send(signal)
    while not (falls := [a for a in page.ask("open")["alerts"] if a["label"] == "fall"]):
        assert time.perf_counter() - began_s < 30, page.service.log
        time.sleep(0.001)
    delay_ms = 1000 * (time.perf_counter() - began_s)
    page.ask("ack", id=falls[0]["id"], by="benchmark")
    return delay_ms


def measure(page, browsers, pause_s):
    service, is_done = psutil.Process(page.service.process.pid), Event()
    pollers = [Process(target=poll, args=[page.port, pause_s, is_done]) for _ in range(browsers)]
    for poller in pollers:
        poller.start()
    try:
        cpu_percent = service.cpu_percent(DURATION_S)
        delay_ms = statistics.median(fall_delay_ms(page, n) for n in range(FALLS))
    finally:
        is_done.set()
        for poller in pollers:
            poller.join()
    page_mb = service.children()[0].memory_info().rss / 1e6
    return f"service CPU {cpu_percent:.1f}%, fall in {delay_ms:.0f} ms, page {page_mb:.0f} MB"


if __name__ == "__main__":
    for name, load in LOADS.items():
        with tempfile.TemporaryDirectory() as folder, running_kiosk(Path(folder)) as page:
            print(f"{name}: {measure(page, *load)}", flush=True)
