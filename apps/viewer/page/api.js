// Requests to the program.

// The link's fragment is the token. It moves to this tab's storage, so that the address bar does not show it.
function takeToken() {
  if (location.hash) sessionStorage.setItem("token", location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}
takeToken();
addEventListener("hashchange", () => {
  takeToken();
  location.reload();
});

const page = crypto.getRandomValues(new Uint32Array(1))[0];
let lanes = 0;

async function send(method, name, query) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(`api/${name}?${new URLSearchParams(query)}`, { method, headers }).catch(() => {
    throw new Error("The viewer does not answer. Is raymill view still running, and any SSH tunnel?");
  });
  if (response.ok) return response;
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

export async function call(method, name, query = {}) {
  return (await send(method, name, query)).json();
}

async function fetchPicture(query, lane) {
  const start = performance.now();
  const bytes = await (await send("GET", "picture", { ...query, lane })).arrayBuffer();
  const length = new DataView(bytes).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, length)));
  return { ...header, query, values: new Float32Array(bytes, 4 + length), milliseconds: performance.now() - start };
}

export function areSame(query, other) {
  return Object.keys({ ...query, ...other }).every((key) => query[key] === other[key]);
}

// Fetches the picture that was last asked for. While one is on its way, those asked for meanwhile are never sent, so
// a drag shows as many as the program can make. A slow one is overtaken once the drag pauses, and the program drops it.
export class Lane {
  static pause = 200;
  #name = `${page}.${lanes++}`;
  #wanted = null;
  #sent = null;
  #flying = false;
  #timer = 0;

  constructor({ onPicture, onError, onBusy = () => {} }) {
    Object.assign(this, { onPicture, onError, onBusy });
  }

  want(query) {
    if (this.#wanted && areSame(query, this.#wanted)) return;
    this.#wanted = query;
    clearTimeout(this.#timer);
    if (this.#flying) this.#timer = setTimeout(() => this.#send(), Lane.pause);
    else this.#send();
  }

  async #send() {
    clearTimeout(this.#timer);
    const query = (this.#sent = this.#wanted);
    this.onBusy((this.#flying = true));
    const picture = await fetchPicture(query, this.#name).catch((error) => error);
    if (query !== this.#sent) return;
    // 409: an older request arrived later, and displaced this one.
    if (query !== this.#wanted || picture.status === 409) this.#send();
    else this.onBusy((this.#flying = false));
    if (!(picture instanceof Error)) {
      this.onPicture(picture);
    } else if (!this.#flying) {
      this.#wanted = null;
      this.onError(picture);
    }
  }
}
