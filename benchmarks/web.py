"""How quick the web tool is in real Chromium, on a scene and with 100,000 photos.

Usage: python -m benchmarks.web SCENE
"""

import atexit
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psycopg
from playwright.sync_api import Page

from benchmarks.scenes import each_scene, machine
from tests.web.browser import Server, Tab, chromium

N_PHOTOS, N_VEHICLES, N_DRAGGED_AMONG = 100_000, 300_000, 30

# From a key's press to the frame after the next photo is drawn.
_NEXT_PHOTO = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    const name = () => document.getElementById("photo-name").textContent;
    const [before, start] = [name(), performance.now()];
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
    while (name() === before) await frame();
    await frame();
    await frame();
    return (performance.now() - start) / 1000;
}"""
_COUNT_FRAMES = """(() => {
    const draw = view.tool.drawLive;
    window.frames_drawn = 0;
    view.tool.drawLive = (context) => { window.frames_drawn++; draw(context); };
})()"""


def next_photo_s(page: Page, pause_s: float) -> str:
    times_s = []
    for _ in range(7):
        time.sleep(pause_s)
        times_s.append(page.evaluate(_NEXT_PHOTO))
    return f"{np.median(times_s):.2f} s median, {max(times_s):.2f} s at most"


def frames_per_s(tab: Tab, start: tuple[float, float]) -> float:
    """Each move of the mouse waits for the page to take it."""
    tab.js(_COUNT_FRAMES)
    tab.page.mouse.move(*start)
    tab.page.mouse.down()
    began = time.perf_counter()
    for angle in np.linspace(0, 4 * np.pi, 200):
        tab.page.mouse.move(start[0] + 80 * np.sin(angle), start[1] + 10 * np.cos(angle))
    rate = tab.js("window.frames_drawn") / (time.perf_counter() - began)
    tab.page.mouse.up()
    return float(rate)


def fill_with_vehicles(tab: Tab) -> tuple[float, float]:
    """Where the nearest is on the screen."""
    count = tab.js("desk.work.items.length")
    for index in range(N_DRAGGED_AMONG - count):
        place = [10 + 6 * (index // 4), 3 * (index % 4) - 4.5]
        tab.js(
            """(([x, y], yaw = view.camera.yaw) => desk.add(plan.tool.groundAt([
                   x + it[0] * Math.cos(yaw) - it[1] * Math.sin(yaw),
                   y + it[0] * Math.sin(yaw) + it[1] * Math.cos(yaw)]))
               )(view.camera.position)""",
            place,
        )
    tab.until_saved()
    box = np.reshape(tab.js("desk.work.boxOf(desk.work.sheet.labels[1])"), (2, 2))
    return tab.on_screen("view", box.mean(axis=0))


def multiply(conn: psycopg.Connection) -> None:
    """Copies of the photos, a third of them done, and of the vehicles, strewn over 10 km."""
    conn.execute(
        f"""INSERT INTO photo (source_id, camera_id, name, path, content_hash)
            SELECT source_id, camera_id, n || '/' || name, path, content_hash
            FROM photo, generate_series(1, {N_PHOTOS}) n ORDER BY n LIMIT {N_PHOTOS};
            INSERT INTO label (photo_id, class, x1, y1, x2, y2)
            SELECT id, 'car', 0, 0, 50, 30 FROM photo, generate_series(1, 3) WHERE id % 3 = 0;
            INSERT INTO vehicle (type, state, geom, footprint, heading_deg, heading_error_deg,
                                 error_m, length_m, width_m, height_m, score, n_sightings)
            SELECT type, state, ST_Translate(geom, x, y), ST_Translate(footprint, x, y),
                   heading_deg, 1, 1, 4, 2, 1.5, 1, 1
            FROM (SELECT * FROM vehicle LIMIT 1) own, (SELECT random() * 1e4 AS x,
                  random() * 1e4 AS y FROM generate_series(1, {N_VEHICLES})) shift;
            ANALYZE"""
    )


def seconds(work: Callable[[], object]) -> str:
    start = time.perf_counter()
    work()
    return f"{time.perf_counter() - start:.2f} s"


def main(scene: Path) -> None:
    print(f"On {machine()}, with no GPU, in a window of 1600 × 900.")
    for _, conn in each_scene([scene]):
        conn.execute("DELETE FROM label")
        site = Server(conn.info.dbname)
        atexit.register(site.stop)  # also after a failure
        with chromium() as browser:
            context = browser.new_context(viewport={"width": 1600, "height": 900})
            tab = Tab(context, site.url, "label")
            print("The next photo, after a second's look:", next_photo_s(tab.page, 1))
            print("The next photo, with no pause:", next_photo_s(tab.page, 0))
            start = fill_with_vehicles(tab)
            print(
                f"Dragging one of {N_DRAGGED_AMONG}: {frames_per_s(tab, start):.0f} frames a second"
            )
            print("Saving that:", seconds(tab.until_saved))
            multiply(conn)
            print(f"With {N_PHOTOS:,} photos and {N_VEHICLES:,} vehicles:")
            tab.js("desk.open(1)")
            print("  The next photo:", next_photo_s(tab.page, 1))
            for title, call in {
                "A page of the list": "'photos', {query: {beyond: '5'}}",
                "A search that finds nothing": "'photos', {query: {containing: 'none'}}",
                "The counts of progress": "'progress'",
            }.items():
                script = f"(await import('./static/page.js')).api({call})"
                print(f"  {title}:", seconds(partial(tab.js, script)))
            review = Tab(context, site.url, "review")
            for title, zoom in (("all of them", 1), ("a district", 12)):
                time.sleep(2)
                script = f"(map.scale *= {zoom}, map.refresh())"
                print(f"  The map of {title}:", seconds(partial(review.js, script)))
        site.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
