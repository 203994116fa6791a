// The tiles. Whatever the server says goes in through textContent, never as markup.

const grid = document.getElementById("grid");
const summary = document.getElementById("summary");
let tiles = [];
let enlarged = null;
let receiver = null;
let refusal = "";

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

class Tile {
  constructor(stream) {
    this.stream = stream;
    this.element = document.getElementById("tile").content.firstElementChild.cloneNode(true);
    this.canvas = this.part("canvas");
    this.waiting = null;
    this.isDrawing = false;
    this.part(".number").textContent = stream;
    this.part(".picture").onclick = () => enlarge(enlarged ? null : this);
    const snapshot = this.part(".snapshot");
    snapshot.href = addressOf(`snapshot/${stream}.jpg`);
    snapshot.onclick = () => {
      snapshot.download = `stream${stream}-${new Date().toISOString().replaceAll(":", "")}.jpg`;
    };
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  describe(figures) {
    const { name, state, reason, latency_ms: latency } = figures;
    const size = `${figures.width}×${figures.height}`;
    const notices = {
      starting: "Starting…",
      offline: `Offline\n${reason}`,
      failed: `Failed\n${reason}`,
    };
    const lines = {
      still: [size, "still"],
      playing: [
        size,
        `${figures.frames_per_second.toFixed(1)} fps`,
        `${latency.mean.toFixed(1)} ms`,
        counted(figures.drops, "drop"),
        `upload: ${figures.upload}`,
      ],
    };
    this.element.dataset.state = state;
    this.part(".name").textContent = this.part(".name").title = name;
    this.part(".picture").setAttribute("aria-label", `Enlarge ${name}`);
    this.part(".notice").textContent = notices[state] ?? "";
    const unbroken = (lines[state] ?? []).map((figure) => figure.replace(" ", "\u00a0"));
    this.part(".figures").textContent = unbroken.join(" · ");
    this.part(".figures").title = `Latency: 99% within ${latency.p99} ms, worst ${latency.max} ms`;
  }

  // Only the newest JPEG waits for the decoder, so a slow browser skips frames and never lags.
  async show(jpeg) {
    this.waiting = jpeg;
    if (this.isDrawing) return;
    this.isDrawing = true;
    while (this.waiting) {
      const file = new Blob([this.waiting], { type: "image/jpeg" });
      this.waiting = null;
      // A camera's own JPEG may be damaged; the next one will do.
      const bitmap = await createImageBitmap(file).catch(() => null);
      if (bitmap) this.draw(bitmap);
    }
    this.isDrawing = false;
  }

  draw(bitmap) {
    if (this.canvas.width !== bitmap.width) this.canvas.width = bitmap.width;
    if (this.canvas.height !== bitmap.height) this.canvas.height = bitmap.height;
    this.canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
  }
}

// Asks only for what can be seen. A hidden tab gives its connection back.
function connect() {
  receiver?.abort();
  if (document.hidden) return;
  receiver = new AbortController();
  receiveFrames(
    enlarged ? `page/frames/${enlarged.stream}` : "page/frames",
    receiver.signal,
    (stream, jpeg) => tiles[stream]?.show(jpeg),
    (sentence) => (refusal = sentence),
  );
}

function enlarge(chosen) {
  enlarged = chosen;
  for (const tile of tiles) {
    tile.element.classList.toggle("enlarged", tile === chosen);
    tile.part(".picture").setAttribute("aria-pressed", tile === chosen);
  }
  connect();
}

function layOut(count) {
  const columns = Math.ceil(Math.sqrt(count));
  tiles = Array.from({ length: count }, (_, stream) => new Tile(stream));
  grid.style.setProperty("--columns", columns);
  grid.style.setProperty("--rows", Math.ceil(count / columns));
  grid.replaceChildren(...tiles.map((tile) => tile.element));
  enlarge(null);
}

function describe({ streams, viewers, device, device_name: deviceName }) {
  if (streams.length !== tiles.length) layOut(streams.length);
  streams.forEach((figures, stream) => tiles[stream].describe(figures));
  const parts = [counted(streams.length, "stream"), counted(viewers, "viewer")];
  return [...parts, `${device} (${deviceName})`].join(" · ");
}

async function followStatistics() {
  for (let wasReachable = true; ; await pause(1)) {
    let line = null;
    let trouble = "The server does not answer. Trying again…";
    try {
      line = describe(await (await request("stats.json", AbortSignal.timeout(10000))).json());
      // After a broken network, the old connection could stay silent for ever.
      if (!wasReachable) connect();
      trouble = refusal;
    } catch (error) {
      if (error.name === "Error") trouble = error.message;
    }
    wasReachable = line !== null;
    summary.textContent = trouble || line;
    document.body.classList.toggle("unreachable", trouble !== "");
  }
}

document.addEventListener("visibilitychange", connect);
document.addEventListener("keydown", ({ key }) => key === "Escape" && enlarged && enlarge(null));
followStatistics();
