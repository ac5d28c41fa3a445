const byId = (id) => document.getElementById(id);
const map = byId("map");
const view = map.viewBox.baseVal;
const metresPerPixel = () => view.width / map.clientWidth;

function drawScale() {
  const most = 140 * metresPerPixel();
  const decade = 10 ** Math.floor(Math.log10(most));
  const metres = [5, 2, 1].map((step) => step * decade).find((length) => length <= most);
  byId("scale").style.width = `${metres / metresPerPixel()}px`;
  byId("scale").textContent = `${metres} m`;
}

function zoom(factor) {
  view.x += (view.width * (1 - factor)) / 2;
  view.y += (view.height * (1 - factor)) / 2;
  view.width *= factor;
  view.height *= factor;
  drawScale();
}

byId("in").onclick = () => zoom(2 / 3);
byId("out").onclick = () => zoom(3 / 2);
map.onpointermove = (event) => {
  if (event.buttons) {
    view.x -= event.movementX * metresPerPixel();
    view.y -= event.movementY * metresPerPixel();
  }
};
byId("shown").onchange = ({ target: { value } }) => {
  document.body.classList.toggle("of-vehicles", value === "vehicles");
  map.classList.toggle("one", Number(value) > 0);
  for (const sighting of map.querySelectorAll(".sighting")) {
    sighting.style.display = !value || sighting.dataset.photo === value ? "" : "none";
  }
};
window.onresize = drawScale;
drawScale();
