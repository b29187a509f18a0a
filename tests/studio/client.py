"""Speaks to a studio as its page does."""

import io
import json
import time
import uuid
import zipfile
from contextlib import closing, contextmanager

from fastapi.testclient import TestClient
from scenes import disc, read

from chromaseg.studio import server
from chromaseg.studio.session import Session

GREEN = (70, 140, 70)
LEFT, RIGHT, TOP = disc(90, 120, 50), disc(230, 120, 50), disc(160, 30, 22)
ON_RUST = {"kind": "target", "points": [[0.2, 0.5], [0.35, 0.5]], "radius": 0.02}
ON_THE_REST = {
    "kind": "background",
    "points": [[0.05, 0.12], [0.7, 0.12], [0.7, 0.5]],
    "radius": 0.02,
}


class Client(TestClient):
    def __init__(self, session):
        super().__init__(server.make_app(session, 8765), base_url="http://127.0.0.1:8765/api")
        self.session = session

    def photos(self):
        self.session.images.scan()
        return {photo["name"]: photo for photo in self.get("photos").json()["photos"]}

    def id_of(self, name):
        return self.photos()[name]["id"]

    def state(self, name=None):
        return self.get("state", params={"photo": self.id_of(name)} if name else {}).json()

    def marks(self, name):
        return [mark for mark in self.state(name)["marks"] if not mark["undone"]]

    def attempt(self, type, **fields):
        operation = {"type": type, "id": uuid.uuid4().hex} | fields
        return self.post("operations", params={"project": self.state()["project"]}, json=operation)

    def edit(self, type, **fields):
        fields = {"id": uuid.uuid4().hex} | fields
        response = self.attempt(type, **fields)
        assert response.status_code == 204, response.text
        return fields["id"]

    def mark(self, name, mark, **fields):
        return self.edit("mark", photo=self.id_of(name), **mark, **fields)

    def layer(self, name, **query):
        return self.get(f"photos/{self.id_of(name)}/layer", params=query)

    def measures(self, name):
        return json.loads(self.layer(name).headers["X-Measures"])

    def mask(self, name):
        return read(io.BytesIO(self.layer(name, view="cutout").content)) > 0

    def export(self, **choices):
        assert self.post("export", json=choices).status_code == 200
        while (status := self.state()["export"])["running"]:
            time.sleep(0.05)
        assert not status["error"]
        return zipfile.ZipFile(io.BytesIO(self.get("export").content))


@contextmanager
def studio(folder):
    with closing(Session(folder, folder.parent / "home")) as session:
        yield Client(session)
