import json
import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.street import load_photos
from tests.web.browser import Server


def test_only_our_own_pages_with_the_token_get_an_answer(conn, db, tmp_path):
    load_photos(conn, tmp_path)
    site = Server(db)
    root = urlsplit(site.url).path

    def ask(path, method="GET", body=None, **headers):
        connection = HTTPConnection("127.0.0.1", site.port)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, named | {"Content-Type": "application/json"})
        answer = connection.getresponse()
        return answer.status, answer.read()

    try:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", site.url)
        assert ask(f"{root}api/photos/1/image")[1].startswith(b"\xff\xd8")
        assert b"static/label/main.js" in ask(f"{root}label")[1]
        assert ask(f"{root}static/page.js", Origin=f"http://127.0.0.1:{site.port}")[0] == 200
        for path in ("/", "/api/photos/1/image", f"{root[:-2]}/api/photos", f"{root[:-1]}x/label"):
            assert ask(path)[0] == 403
        assert ask(f"{root}api/job", "POST", Origin="http://127.0.0.1:1")[0] == 403
        assert ask(f"{root}api/job", "POST", Origin="null")[0] == 403
        assert ask(f"{root}api/photos/1/image", Sec_Fetch_Site="same-site")[0] == 403
        assert ask(f"{root}api/photos/a.jpg/image")[0] == 422
        assert ask(f"{root}api/photos/2/image")[0] == 404
        sheet = {"labels": [{"key": "a", "kind": "car", "origin": "drawn"}]}
        body = json.dumps({"sheet": sheet, "base": "", "editor": ""})
        assert b"neither a box nor a pose" in ask(f"{root}api/photos/1/sheet", "PUT", body)[1]
    finally:
        assert site.stop() == 0
