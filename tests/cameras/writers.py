"""One camera, written as each tool writes it. Conversions here use PROJ, not the product's."""

import json
import struct
from dataclasses import dataclass

import numpy as np
from PIL import ExifTags, Image
from pyproj import Proj, Transformer
from scipy.spatial.transform import Rotation

from nyc3dgeo.geometry.camera import Lens, rotation_from_angles
from nyc3dgeo.geometry.crs import US_FOOT_M
from tests.street import CRS

P = (-73.9857, 40.7484)
P_UTM = np.array(Proj(CRS)(*P))
GROUND_M = 12.0
LENS = Lens.centred(1600, 1200, 26 * 2000 / 43.2666)
PHOTO = "0000000007.jpg"
GPS_AT_P = {
    "GPSLatitudeRef": "N",
    "GPSLatitude": (40, 44, 54.24),
    "GPSLongitudeRef": "W",
    "GPSLongitude": (73, 59, 8.52),
}
PHONE = GPS_AT_P | {"GPSImgDirection": 100, "FocalLengthIn35mmFilm": 26}


def tagged_photo(path, size=(400, 300), orientation=1, dji=None, **tags):
    """`tags` are EXIF's, and None leaves one out. `dji` is XMP."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    for group, names in ((ExifTags.IFD.GPSInfo, ExifTags.GPS), (ExifTags.IFD.Exif, ExifTags.Base)):
        given = {names[k]: v for k, v in tags.items() if k in names.__members__ and v is not None}
        if given:
            exif[group] = given
    properties = " ".join(f'drone-dji:{name}="{value:+}"' for name, value in (dji or {}).items())
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", size).save(path, exif=exif, xmp=f"<rdf:Description {properties}/>".encode())
    return path


def words(*values):
    return " ".join(str(word) for value in values for word in np.ravel(value).tolist())


@dataclass
class Shot:
    """A camera at P. Each method writes a format into `folder`, and returns the options for it."""

    folder: object
    angles_deg: tuple = (30.0, -4.0, 1.5)
    height_m: float = 1.7

    @property
    def from_enu(self):
        return rotation_from_angles(*self.angles_deg)

    @property
    def elevation_m(self):
        return GROUND_M + self.height_m

    def in_crs(self, crs, unit_m=1.0):
        heading, pitch, roll = self.angles_deg
        grid_heading = heading - Proj(crs).get_factors(*P).meridian_convergence
        centre = np.array([*Proj(crs)(*P), self.elevation_m / unit_m])
        return rotation_from_angles(grid_heading, pitch, roll), centre

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def csv(self, **more):
        row = {"photo": PHOTO, "lon": P[0], "lat": P[1], "elevation_m": self.elevation_m}
        row |= dict(zip(("heading_deg", "pitch_deg", "roll_deg"), self.angles_deg, strict=True))
        row |= {"focal_px": LENS.focal_x_px, "width_px": 1600, "height_px": 1200} | more
        text = f"{','.join(row)}\n{','.join(map(str, row.values()))}\n"
        return {"cameras": self.write("cameras.csv", text)}

    def fixed_camera(self):
        return self.csv(photo="*", elevation_m="", height_above_ground_m=self.height_m)

    def colmap(self, pose=None, **options):
        self.write("sparse/0/cameras.txt", f"1 SIMPLE_PINHOLE 1600 1200 {LENS.focal_x_px} 800 600")
        numbers = _colmap_pose(*(pose or self.in_crs(CRS)))
        self.write("sparse/0/images.txt", f"5 {words(numbers)} 1 {PHOTO}\n\n")
        return {"cameras": self.folder} | (options or {"crs": CRS})

    def colmap_binary_rig(self):
        rotation, centre = self.in_crs(CRS)
        mount, shift = Rotation.from_euler("y", 60, degrees=True).as_matrix(), np.array([0.5, 0, 0])
        rig = _colmap_pose(mount.T @ rotation, centre - rotation.T @ mount @ shift)
        sensors = struct.pack("<iIiIB7d", 0, 2, 0, 1, 1, *_colmap_pose(mount, shift))
        lens = struct.pack("<QIiQQ3d", 1, 1, 0, 1600, 1200, LENS.focal_x_px, 800, 600)
        stale = struct.pack("<QI7dI", 1, 5, 1, 0, 0, 0, 0, 0, 0, 1)
        self.write("cameras.bin", lens)
        self.write("images.bin", stale + PHOTO.encode() + bytes(9))
        self.write("rigs.bin", struct.pack("<QII", 1, 9, 2) + sensors)
        self.write("frames.bin", struct.pack("<QII7dIiIQ", 1, 4, 9, *rig, 1, 0, 1, 5))
        return {"cameras": self.folder, "crs": CRS}

    def colmap_in_feet(self):
        return self.colmap(self.in_crs("EPSG:2263", US_FOOT_M), crs="EPSG:2263")

    def colmap_earth_centred(self):
        to_earth = Transformer.from_crs(4979, 4978, always_xy=True).transform
        centre = np.array(to_earth(*P, self.elevation_m))
        steps = np.array([*P, self.elevation_m]) + np.diag([1e-5, 1e-5, 1])
        axes = np.transpose(to_earth(*steps.T)) - centre
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        return self.colmap((self.from_enu @ axes, centre), crs="EPSG:4978")

    def colmap_local(self, z_m=None):
        """The model's y axis points east, and the camera is 10 m along it."""
        heading, pitch, roll = self.angles_deg
        centre = np.array([0, 10, self.height_m if z_m is None else z_m])
        lon, lat = Proj(proj="aeqd", lon_0=P[0], lat_0=P[1])(-10, 0, inverse=True)
        pose = (rotation_from_angles(heading - 90, pitch, roll), centre)
        return self.colmap(pose, origin=f"{lon},{lat},90")

    def opensfm(self, **shot):
        return self._reconstruction(self.from_enu, np.array([0, 0, self.elevation_m]), P, shot)

    def opendronemap(self):
        rotation, centre = self.in_crs(CRS)
        corner = P_UTM.round() - (200, 100)
        reference = Proj(CRS)(*corner, inverse=True)
        return self._reconstruction(rotation, centre - (*corner, 0), reference, {})

    def _reconstruction(self, rotation, centre, reference, shot):
        pose = {"rotation": _vector(rotation), "translation": (-rotation @ centre).tolist()}
        part = {
            "cameras": {"c": {"width": 1600, "height": 1200, "focal": LENS.focal_x_px / 1600}},
            "shots": {PHOTO: pose | {"camera": "c"} | shot},
            "reference_lla": {"longitude": reference[0], "latitude": reference[1], "altitude": 0},
        }
        return {"cameras": self.write("reconstruction.json", json.dumps([part]))}

    def bundler(self, features=((790, 0),)):
        rotation, centre = self.in_crs(CRS)
        rotation = np.diag([1, -1, -1]) @ rotation
        posed = [[LENS.focal_x_px, 0, 0], *rotation, -rotation @ centre]
        lines = ["# Bundle file v0.3", f"2 {len(features)}", *["0 0 0"] * 5, *map(words, posed)]
        lines += [f"0 0 0\n9 9 9\n1 1 0 {x} {y}" for x, y in features]
        self.write("list.txt", f"./unposed.jpg\n./{PHOTO} 0 1150.0\n")
        return {"cameras": self.write("bundle.out", "\n".join(lines)), "crs": CRS}

    def mapillary(self, **changes):
        image = {
            "id": PHOTO[:-4],
            "camera_type": "perspective",
            "camera_parameters": [LENS.focal_x_px / 1600, 0, 0],
            "width": 1600,
            "height": 1200,
            "computed_geometry": {"type": "Point", "coordinates": P},
            "computed_rotation": _vector(self.from_enu),
        }
        self.write("replies/1.json", json.dumps({"data": [image | changes]}))
        return {"cameras": self.folder / "replies"}

    def kitti_drive(self):
        cam_from_imu = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])
        yaw, pitch, roll = Rotation.from_matrix(self.from_enu.T @ cam_from_imu).as_euler("ZYX")
        oxts = [P[1], P[0], self.elevation_m, roll, pitch, yaw, *[0] * 24]
        lens = f"S_rect_02: 1600 1200\nR_rect_00: {words(np.eye(3))}\nP_rect_02: {_PROJECTION}"
        self.write("calib_cam_to_cam.txt", lens)
        self.write("calib_velo_to_cam.txt", f"R: {words(cam_from_imu)}\nT: 0 0 0")
        self.write("calib_imu_to_velo.txt", f"R: {words(np.eye(3))}\nT: 0 0 0")
        self.write(f"drive_sync/oxts/data/{PHOTO[:-4]}.txt", words(oxts))
        return {"cameras": self.folder / "drive_sync"}

    def kitti_plane(self):
        self.write("denorm/1.txt", words(self.from_enu[:, 2], self.height_m))
        origin = f"{P[0]},{P[1]},{self.angles_deg[0]}"
        return {"cameras": self.write("calib/1.txt", f"P2: {_PROJECTION}"), "origin": origin}

    def dji(self, **more):
        names = ("GimbalYawDegree", "GimbalPitchDegree", "GimbalRollDegree")
        xmp = dict(zip(names, self.angles_deg, strict=True))
        xmp |= {"AbsoluteAltitude": self.elevation_m, "RelativeAltitude": self.height_m} | more
        return {"tags": GPS_AT_P | {"FocalLengthIn35mmFilm": 26, "dji": xmp}}

    def dji_rtk(self):
        return self.dji(RtkFlag=50)

    def phone(self):
        return {"tags": PHONE | {"GPSImgDirection": self.angles_deg[0], "GPSAltitude": 20}}


_PROJECTION = words([LENS.focal_x_px, 0, 799.5, 0, 0, LENS.focal_x_px, 599.5, 0, 0, 0, 1, 0])


def _vector(rotation):
    return Rotation.from_matrix(rotation).as_rotvec().tolist()


def _colmap_pose(rotation, centre):
    turn = Rotation.from_matrix(rotation)
    return [*turn.as_quat(scalar_first=True), *-turn.apply(centre)]
