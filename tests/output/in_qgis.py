"""Opens a project in QGIS's own Python, as its user would, and writes down what is there.

Usage: in_qgis.py PROJECT FOLDER
"""

import json
import os
import sys
from html.parser import HTMLParser
from pathlib import Path

from qgis import core, gui
from qgis.PyQt.QtCore import QDateTime, QSize, QUrl
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QLabel

SIZE = QSize(1280, 720)
MOST_STEPS = 12


class Tip(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.images, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            self.images.append(QUrl(dict(attributes)["src"]).toLocalFile())

    def handle_data(self, text):
        self.text += text


def render(project, layers, path, during=None):
    settings = core.QgsMapSettings()
    settings.setOutputSize(SIZE)
    settings.setDestinationCrs(project.crs())
    settings.setExtent(project.viewSettings().defaultViewExtent())
    settings.setBackgroundColor(project.backgroundColor())
    settings.setLayers(layers)
    if during:
        settings.setIsTemporal(True)
        settings.setTemporalRange(during)
    context = project.createExpressionContext()
    context.appendScope(core.QgsExpressionContextUtils.mapSettingsScope(settings))
    settings.setExpressionContext(context)
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    job.renderedImage().save(str(path))
    return [error.message for error in job.errors()]


def steps(project):
    times, slider = project.timeSettings(), core.QgsTemporalNavigationObject()
    if times.temporalRange().isInfinite():
        return []
    slider.setTemporalExtents(times.temporalRange())
    slider.setFrameDuration(core.QgsInterval(times.timeStep(), times.timeStepUnit()))
    return [slider.dateTimeRangeForFrameNumber(n) for n in range(slider.totalFrameCount())]


def ids_during(layer, during):
    context = core.QgsVectorLayerTemporalContext()
    context.setLayer(layer)
    condition = layer.temporalProperties().createFilterString(context, during)
    request = core.QgsFeatureRequest().setFilterExpression(condition)
    return sorted(feature.id() for feature in layer.getFeatures(request))


def click(layer, feature):
    context = layer.createExpressionContext()
    context.setFeature(feature)
    tip = Tip(core.QgsExpression.replaceExpressionText(layer.mapTipTemplate(), context))
    values = {
        name: value.toString("yyyy-MM-ddTHH:mm:ss") if isinstance(value, QDateTime) else str(value)
        for name, value in zip(feature.fields().names(), feature.attributes())  # noqa: B905
    }
    images = [path for path in tip.images if not QImage(path).isNull()]
    return {"values": values, "tags": sorted(tip.tags), "text": tip.text, "images": images}


def form_picture_width(layer, feature, path):
    form = gui.QgsAttributeForm(layer, feature)
    form.resize(700, 700)
    form.show()
    form.grab().save(str(path))
    pictures = [label.pixmap() for label in form.findChildren(QLabel) if label.isVisible()]
    return max((each.width() for each in pictures if each), default=0)


def main(project_file, folder):
    project = core.QgsProject.instance()
    assert project.read(project_file), project.error()
    tree, slider = project.layerTreeRoot(), steps(project)
    errors = render(project, tree.checkedLayers(), folder / "map.png")
    layers = {}
    for node in tree.findLayers():
        layer = node.layer()
        layers[layer.name()] = own = {"group": node.parent().name(), "is_valid": layer.isValid()}
        errors += render(project, [layer], folder / f"{layer.name()}.png")
        if isinstance(layer, core.QgsVectorLayer):
            own["features"] = [click(layer, each) for each in layer.getFeatures()]
    (sightings,) = project.mapLayersByName("Sightings")
    for index, during in enumerate(slider[:MOST_STEPS]):
        errors += render(project, [sightings], folder / f"step-{index}.png", during)
    seen = {
        "title": project.title(),
        "crs": project.crs().authid(),
        "layers": layers,
        "errors": errors,
        "slider_starts": [each.begin().toString("HH:mm:ss") for each in slider],
        "sightings_by_step": [ids_during(sightings, each) for each in slider],
        "form_picture_px": form_picture_width(
            sightings, next(sightings.getFeatures()), folder / "form.png"
        ),
    }
    (folder / "seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    application = core.QgsApplication([], True)
    application.initQgis()
    gui.QgsGui.editorWidgetRegistry().initEditors()
    main(sys.argv[1], Path(sys.argv[2]))
    os._exit(0)  # QGIS is apt to crash while Python tears its objects down
