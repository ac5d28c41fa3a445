import pytest
from playwright.sync_api import expect

from nyc3dgeo.pipeline.detect import detect_photos
from nyc3dgeo.pipeline.match import match_sightings
from nyc3dgeo.pipeline.place import place_photos
from tests.street import one

pytestmark = pytest.mark.slow


def sightings_of(conn, vehicle_id):
    query = "SELECT photo, round(x1) FROM sightings WHERE vehicle_id = %s ORDER BY seen_at, photo"
    return conn.execute(query, [vehicle_id]).fetchall()


def vehicle_of(conn, sighting):
    query = "SELECT vehicle_id FROM all_sightings WHERE (photo, round(x1)) = (%s, %s)"
    return one(conn, f"{query} ORDER BY score DESC LIMIT 1", *sighting)


def run_again(conn):
    conn.execute("UPDATE photo SET detect_fingerprint = NULL WHERE name LIKE 'pole-%'")
    assert detect_photos(conn).n_photos == 12
    place_photos(conn)
    match_sightings(conn)


def until_decided(tab, what):
    expect(tab.page.locator("#corrections li").first).to_contain_text(what)
    expect(tab.page.locator("[data-action=merge]")).to_be_enabled()


@pytest.fixture
def parked(demo):
    return one(demo, "SELECT vehicle_id FROM double_parked LIMIT 1")


def test_a_flag_leads_to_its_vehicles_evidence(visit, demo):
    tab, vehicle_id = visit("review"), one(demo, "SELECT vehicle_id FROM wrong_way LIMIT 1")

    tab.press("n")

    expect(tab.page.locator("#vehicle h2")).to_contain_text(f"Vehicle {vehicle_id}:")
    count = len(sightings_of(demo, vehicle_id))
    expect(tab.page.locator("#vehicle li")).to_have_count(count)
    expect(tab.page.locator("#vehicle").get_by_text("With ")).to_have_count(count - 1)
    expect(tab.page.locator("#vehicle img").first).to_have_js_property("naturalWidth", 420)


def test_a_rejection_and_a_split_outlast_a_new_detect_and_can_be_undone(visit, demo, parked):
    tab, own = visit("review"), sightings_of(demo, parked)
    place = demo.execute("SELECT ST_X(geom), ST_Y(geom) FROM vehicle WHERE id = %s", [parked])
    expect(tab.page.locator("#in-view")).not_to_contain_text("0 vehicles in")
    tab.click("map", place.fetchone())
    expect(tab.page.locator("#vehicle h2")).to_contain_text(f"Vehicle {parked}:")

    tab.press("t", "Space", "x")
    until_decided(tab, "Rejected")
    tab.page.locator("#vehicle input").nth(0).click()
    tab.page.locator("#vehicle input").nth(2).click(modifiers=["Shift"])
    tab.page.get_by_text("Split off").click()
    until_decided(tab, "Split")
    run_again(demo)

    assert not one(
        demo, "SELECT count(*) FROM sightings WHERE (photo, round(x1)) = (%s, %s)", *own[0]
    )
    assert sightings_of(demo, vehicle_of(demo, own[1])) == own[1:4]
    assert sightings_of(demo, vehicle_of(demo, own[4])) == own[4:]
    tab.press("Control+z")
    until_decided(tab, "Rejected")
    tab.press("Control+z")
    until_decided(tab, "None yet")
    assert sightings_of(demo, vehicle_of(demo, own[0])) == own


def test_a_merge_joins_two_vehicles_unless_one_photo_shows_both(visit, demo, parked):
    others = """SELECT v.id, ST_X(geom), ST_Y(geom) FROM vehicle v
                WHERE id <> %(id)s AND %(shares)s = EXISTS (
                    SELECT FROM sighting a JOIN sighting b USING (photo_id)
                    WHERE (a.vehicle_id, b.vehicle_id) = (v.id, %(id)s))
                  AND NOT EXISTS (SELECT FROM vehicle WHERE id <> v.id AND geom <-> v.geom < 3)"""
    tab, own = visit("review", parked), sightings_of(demo, parked)
    expect(tab.page.locator("#vehicle h2")).to_be_visible()
    tab.press("m")

    for shares_a_photo in (True, False):
        other, *xy = demo.execute(others, {"id": parked, "shares": shares_a_photo}).fetchone()
        theirs = sightings_of(demo, other)
        tab.click("map", xy)
        tab.page.get_by_text(f"Merge {parked} and {other}").click()
        if shares_a_photo:
            expect(tab.page.locator("#toast")).to_contain_text("shows both")
    until_decided(tab, "Merged")
    match_sightings(demo, again=True)

    assert {*own, *theirs} <= set(sightings_of(demo, vehicle_of(demo, own[0])))
