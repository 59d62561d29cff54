// The worker behind python.js: loads Pyodide, then calls Python functions by name.
const MAX_CHARACTERS = 100_000;
const MAX_WRITES = 5_000;
const MAX_PICTURES = 20;
const SILENCE = 20_000; // milliseconds without a byte, after which a download is given up

let pyodide;
let characters = 0;
let writes = 0;
let pictures = 0;

// Pyodide reports no progress, and waits for ever on a download that fails. So follow a copy of each response.
let loaded = 0;
let heard = 0;
const plainFetch = self.fetch;
function followedFetch(url, options) {
  const name = `${url}`.split("/").at(-1);
  const giveUp = (why) => postMessage({ fatal: `Python could not be loaded: ${why} ${name}.` });
  heard = performance.now();
  const watch = setInterval(() => performance.now() - heard > SILENCE && giveUp("nothing more is arriving of"), 1000);
  const count = (chunk) => ((heard = performance.now()), postMessage({ loaded: (loaded += chunk.length) }));
  const response = plainFetch(url, options);
  response
    .then((answer) => (answer.ok ? answer.clone().body.pipeTo(new WritableStream({ write: count })) : giveUp(`the server answered ${answer.status} for`)))
    .catch(() => giveUp("the connection was lost while fetching"))
    .finally(() => clearInterval(watch));
  return response;
}

// The limit binds here, before the message: a flood of messages would freeze the page.
function print(text) {
  const room = writes++ < MAX_WRITES ? MAX_CHARACTERS - characters : 0;
  if (characters > MAX_CHARACTERS) return;
  characters = text.length > room ? Infinity : characters + text.length;
  postMessage({ text: text.length > room ? `${text.slice(0, room)}\n[Too much output: the rest is not shown.]\n` : text });
}

function showPicture(light, dark) {
  if (++pictures <= MAX_PICTURES) postMessage({ picture: { light, dark } });
  else if (pictures === MAX_PICTURES + 1) print("[Too many pictures: the rest are not shown.]\n");
}

function stream() {
  const decoder = new TextDecoder();
  return {
    write(bytes) {
      print(decoder.decode(bytes, { stream: true }));
      return bytes.length;
    },
  };
}

async function start(indexURL) {
  self.fetch = followedFetch;
  const runner = fetch(new URL("runner.py", import.meta.url)).then((response) => response.text());
  const { loadPyodide } = await import(`${indexURL}pyodide.mjs`);
  pyodide = await loadPyodide({ indexURL, packages: ["numpy"], stdout() {} });
  self.fetch = plainFetch;
  pyodide.setStdout(stream());
  pyodide.setStderr(stream());
  pyodide.setStdin({ stdin: () => null });
  pyodide.FS.writeFile("runner.py", await runner);
  pyodide.runPython("import runner, numpy.random; runner").show_picture = showPicture;
}

async function call({ name, args, imports }) {
  characters = writes = pictures = 0;
  for (const code of imports) await pyodide.loadPackagesFromImports(code, { messageCallback() {} });
  const target = pyodide.pyimport("runner.call");
  const result = target(name, JSON.stringify(args));
  const plain = result?.toJs ? result.toJs({ dict_converter: Object.fromEntries, create_pyproxies: false }) : result;
  result?.destroy?.();
  target.destroy();
  return plain;
}

self.onmessage = async ({ data }) => {
  try {
    postMessage({ id: data.id, result: await (data.pyodide ? start(data.pyodide) : call(data)) });
  } catch (error) {
    if (data.pyodide) postMessage({ fatal: `Python could not be loaded: ${error.message.trim().split("\n").at(-1)}` });
    else if (error.type && !error.pyodide_fatal_error) postMessage({ id: data.id, error: error.message });
    else postMessage({ fatal: `Python crashed, and will start again on the next run: ${error.message}` });
  }
};
