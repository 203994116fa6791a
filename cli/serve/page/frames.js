// A browser opens only six connections to one host, so all streams share one: the parts of an MJPEG
// stream, each with a header that says whose it is.

// Relative, so that the page works under a proxy's prefix, and with the page's own token.
const addressOf = (path) => path + location.search;

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

async function request(path, signal) {
  const response = await fetch(addressOf(path), { signal });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// Returns a function that takes the connection's bytes in pieces of any size.
function partParser(onJpeg) {
  let headers = "";
  let part = null;
  return (bytes) => {
    for (let at = 0; at < bytes.length; ) {
      if (part) {
        const piece = bytes.subarray(at, at + part.jpeg.length - part.filled);
        part.jpeg.set(piece, part.filled);
        part.filled += piece.length;
        at += piece.length;
        if (part.filled < part.jpeg.length) continue;
        onJpeg(part.stream, part.jpeg);
        part = null;
      } else {
        headers += String.fromCharCode(bytes[at++]);
        if (!headers.endsWith("\r\n\r\n")) continue;
        const field = (name) => Number(headers.match(`${name}: (\\d+)`)[1]);
        const jpeg = new Uint8Array(field("Content-Length"));
        part = { stream: field("X-Stream"), jpeg, filled: 0 };
        headers = "";
      }
    }
  };
}

// Connects again whenever the connection ends, until `signal` aborts it. `onTrouble` is given the
// server's refusal, or "" once there is none.
async function receiveFrames(path, signal, onJpeg, onTrouble) {
  while (!signal.aborted) {
    try {
      const reader = (await request(path, signal)).body.getReader();
      const parse = partParser(onJpeg);
      onTrouble("");
      for (let piece; !(piece = await reader.read()).done; ) parse(piece.value);
    } catch (error) {
      if (error.name === "Error") onTrouble(error.message);
    }
    await pause(1);
  }
}
