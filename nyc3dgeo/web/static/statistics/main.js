// The paper's Figure 3, for these labels.

import { bind } from "../keys.js";
import { $, api, el, request } from "../page.js";

const TALLEST_PX = 130;
const NOTES = {
  Viewpoint: "0° is the front, 90° the left side",
  "Time of day": "photos, by the local hour",
  "Day or night": "photos",
};

function chart([title, bars]) {
  const most = Math.max(...bars.map(([, count]) => count), 1);
  const columns = bars.map(([name, count]) => {
    const bar = el("div");
    bar.style.height = `${(TALLEST_PX * count) / most}px`;
    const number = count ? count.toLocaleString("en", { notation: "compact" }) : "";
    return el("li", { title: `${name}: ${count}` }, number, bar, el("span", { className: "quiet" }, name));
  });
  const note = title in NOTES && el("span", { className: "quiet" }, ` · ${NOTES[title]}`);
  return el("section", {}, el("h2", {}, title, note), el("ol", {}, columns));
}

bind({});
for (const each of document.querySelectorAll("[data-file]")) {
  each.onclick = async () => {
    const content = await (await request(`export/${each.dataset.file}`)).blob();
    el("a", { href: URL.createObjectURL(content), download: each.dataset.file }).click();
  };
}
const { photos, histograms } = await api("statistics");
const totals = {
  Vehicles: histograms.Type.reduce((sum, [, count]) => sum + count, 0),
  "Photos done": photos.done,
  Started: photos.started,
  Flagged: photos.flagged,
  "Not begun": photos.new,
};
$("totals").append(...Object.entries(totals).map(([name, count]) =>
  el("div", {}, el("dt", {}, name), el("dd", {}, count.toLocaleString("en")))));
$("charts").append(...Object.entries(histograms).map(chart));
