// A fake of Google's Antigravity CLI for tests. The agy-conform binary does all the work.
"use strict";

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

/** @type {Set<() => void>} */
const pending = new Set();
process.on("exit", () => pending.forEach((remove) => remove()));

/** @type {import(".").binary} */
function binary() {
  const platform = `${process.platform}-${process.arch}`;
  const file = path.join(__dirname, "vendor", platform, process.platform === "win32" ? "agy-conform.exe" : "agy-conform");
  if (!fs.existsSync(file)) throw new Error(`this agy-conform package has no binary for ${platform}`);
  return file;
}

/** @param {string[]} args */
function run(args) {
  const done = spawnSync(binary(), args, { encoding: "utf8", maxBuffer: Infinity });
  if (done.status !== 0) throw done.error ?? new Error(done.stderr.trim());
  return JSON.parse(done.stdout);
}

/** @type {import(".").fakeAgy} */
function fakeAgy({ version, situation, script, realistic } = {}) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "fake-agy-"));
  const home = path.join(root, "home");
  const journal = path.join(root, "journal.jsonl");
  const remove = () => {
    pending.delete(remove);
    // A fake that still runs ends when this file goes. Until then Windows keeps its program.
    for (const folder of [path.join(root, "bin"), path.join(home, "AppData", "Local", "agy", "bin")]) {
      fs.rmSync(path.join(folder, "fake-agy.json"), { force: true });
    }
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  };
  pending.add(remove);

  if (script instanceof URL) {
    script = fileURLToPath(script);
  } else if (typeof script === "object") {
    fs.writeFileSync(path.join(root, "script.json"), JSON.stringify(script));
    script = path.join(root, "script.json");
  }
  const flags = Object.entries({ as: version, situation, script, realistic, journal, home }).filter(([, value]) => value !== undefined);
  const made = run(["shim", path.join(root, "bin"), "--json", ...flags.map(([name, value]) => `--${name}=${value}`)]);

  // Windows spells it Path, and would be given both.
  const spelling = (/** @type {string} */ name) => (process.platform === "win32" ? name.toUpperCase() : name);
  const variables = [...Object.entries(process.env), ...Object.entries(made.env)];
  const merged = new Map(variables.map(([name, value]) => [spelling(name), value]));
  return {
    path: made.path,
    version: made.version,
    home,
    journal,
    env: Object.fromEntries([...merged].filter(([, value]) => value !== null)),
    get calls() {
      return run(["journal", journal]);
    },
    remove,
    [Symbol.dispose]: remove,
  };
}

module.exports = { binary, fakeAgy };
